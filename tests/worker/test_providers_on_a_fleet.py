"""The providers' rules against real workers."""

import pytest

from tests.support.fleet import Fleet
from tests.support.model.providers import PROVIDERS
from tests.support.model.script import call, click, error
from tests.support.release import FIRST, release_at

DONE = call("done", summary="Done.", success=True)


@pytest.fixture(autouse=True)
def _plain_server_afterwards(fleet):
    yield
    fleet.model.provider = fleet.model.refusal_of_tools = None


def test_a_refusal_of_every_job_makes_the_worker_unhealthy_and_keeps_the_queue(fleet):
    desk = fleet.desk(DESKQ_PROVIDER="vllm")
    assert "The preset is vllm, as DESKQ_PROVIDER names it." in desk.log.splitlines()[0]
    words = '"auto" tool choice requires --enable-auto-tool-choice'
    fleet.model.refusal_of_tools = error(400, "400", words)
    jobs = [desk.submit(DONE) for _ in range(3)]

    assert words in desk.await_state("unhealthy").reason
    assert [fleet.client.get(job).status for job in jobs] == ["queued"] * 3
    fleet.model.refusal_of_tools = None
    assert {fleet.client.wait(job, 60).status for job in jobs} == {"completed"}
    assert desk.run(error(400, "400", "Not this task.")).ending == "model_error"
    assert desk.run(DONE).ending == "completed"


@pytest.fixture(scope="module")
def careless_fleet(tmp_path_factory):
    """The first release knew none of the rules."""
    folder = tmp_path_factory.mktemp("first")
    with Fleet(folder, release=release_at(FIRST, folder / "code")) as fleet:
        yield fleet


@pytest.mark.parametrize(
    ("dialect", "rules"),
    [
        (
            "chat",
            {
                "openai": "need /v1/responses",
                "mistral": "after role 'tool'",
                "openrouter": "nothing would be cached",
                "ollama": "task would be dropped",
            },
        ),
        ("responses", {"azure": "not found by its id"}),
        ("messages", {"anthropic": "bound to a different conversation"}),
    ],
)
def test_the_rules_catch_a_worker_that_breaks_them(careless_fleet, dialect, rules):
    fleet, desk = careless_fleet, careless_fleet.desk(DESKQ_DIALECT=dialect)
    clicks = [click(100 * n, 500) for n in range(1, 5)]
    for each in clicks:
        each.reasoning = "A thought"

    for provider, rule in rules.items():
        fleet.model.provider = PROVIDERS[provider]
        job = fleet.client.wait(desk.submit(*clicks, DONE, instructions="Take care. " * 200), 60)

        fleet.model.broken_rules.clear()
        assert rule in job.error.message
