"""What `deskq doctor` says of models of each sort."""

import os
import re
import time
from unittest.mock import patch

import pytest
from typer.testing import CliRunner

from deskq.cli import app
from deskq.doctor.drawn import NUMBER
from deskq.doctor.trial import QUESTION, TASK
from deskq_schemas.actions import BUILT_IN
from tests.support.marksman import click_in, click_in_pixels, click_the_mark, find_mark
from tests.support.model.script import HANG, call, click, computer, error, say
from tests.support.model.server import KEY

pytestmark = pytest.mark.quick

PLUGIN = '''
import deskq

@deskq.tool()
def ring_bell() -> str:
    """Ring."""
    open(__file__ + ".rung", "w").close()
'''


def read_the_number(request):
    assert not request.tools
    return say(f"{NUMBER}." if request.screen.convert("L").getextrema() == (0, 255) else "None.")


@pytest.fixture
def doctor(model_server, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)  # away from any .env

    def run(*replies, reading=read_the_number, flags=(), **settings):
        model_server.requests.clear()
        model_server.script(*replies, task=TASK)
        model_server.script(reading, task=QUESTION)
        environment = {
            "DESKQ_DATA_DIR": str(tmp_path),
            "DESKQ_MODEL": "scripted",
            "DESKQ_IMAGE_WIDTH": "640",
            "OPENAI_BASE_URL": f"{model_server.url}/v1",
            "ANTHROPIC_BASE_URL": model_server.url,
            **dict.fromkeys(("OPENAI_API_KEY", "ANTHROPIC_API_KEY"), KEY),
        }
        with patch.dict(os.environ, environment | settings, clear=True):
            result = CliRunner().invoke(
                app, ["doctor", "--only-model", *flags], catch_exceptions=False
            )
        assert not model_server.broken_rules, model_server.broken_rules.pop()
        assert result.exit_code == bool(re.search("^failed", result.stdout, re.MULTILINE))
        return result.stdout

    return run


@pytest.mark.parametrize("dialect", ["chat", "responses", "computer", "messages"])
def test_a_good_model_passes_in_three_requests_of_one_conversation(doctor, model_server, dialect):
    report = doctor(click_the_mark, DESKQ_DIALECT=dialect)

    assert not re.search("^(failed|warning)", report, re.MULTILINE), report
    for words in ("It sees", "calls tools: 3 of 3", "hits the mark: 3 of 3", "A turn takes"):
        assert words in report
    requests = model_server.requests[TASK]
    assert [len(request.calls) for request in requests] == [0, 1, 2]
    assert len({find_mark(request) for request in requests}) == 3
    assert not model_server.requests[QUESTION]


def test_the_cost_is_told_beforehand_and_is_about_right(doctor):
    report = doctor(click_the_mark, DESKQ_PRICES='{"scripted": {"input": 3, "output": 15}}')

    figures = re.search(
        r"about ([\d,]+) tokens, or ([\d.]+) .*It sees.* and ([\d,]+) tokens, and cost ([\d.]+\d)",
        report,
        re.DOTALL,
    )
    tokens_told, cost_told, tokens, cost = (float(n.replace(",", "")) for n in figures.groups())
    assert tokens <= tokens_told < 2 * tokens
    assert cost <= cost_told < 2 * cost


def test_the_preset_is_shown_with_its_reason(doctor):
    assert "vllm, as DESKQ_PROVIDER names it" in doctor(click_the_mark, DESKQ_PROVIDER="vllm")


def test_a_blind_model_is_told_from_one_that_aims_badly(doctor):
    blind, clumsy = doctor(click(), reading=say("42")), doctor(click())

    assert "It does not see: shown the number 7294, it says '42'" in blind
    assert "It sees: it read" in clumsy and "aims better" in clumsy
    for report in (blind, clumsy):
        assert "It hits the mark 0 of 3 times. It gave (500, 500) for (760, 340)." in report
        assert "DESKQ_COORDINATES" not in report


def test_one_miss_is_only_a_warning(doctor):
    report = doctor(click_the_mark, click(), click_the_mark)

    assert "warning model    It hits the mark 2 of 3 times." in report
    assert "failed" not in report


def test_a_model_that_calls_no_tool_is_still_found_to_see(doctor):
    report = doctor(say("A red circle."))

    assert "failed  model    It calls no tool, and says 'A red circle.'" in report
    assert "It sees: it read" in report


def test_a_model_that_gives_up_is_asked_again(doctor, model_server):
    report = doctor(call("done", summary="I cannot.", success=False))

    assert "It calls done, but never clicks." in report
    assert len(model_server.requests[TASK]) == 3


@pytest.mark.parametrize("width", ["640", "1000", "1600"])
@pytest.mark.parametrize(
    ("model", "given", "used"),
    [(click_in_pixels, "grid", "pixels"), (click_the_mark, "pixels", "grid")],
)
def test_the_other_coordinates_are_recognised(doctor, model, given, used, width):
    report = doctor(model, DESKQ_COORDINATES=given, DESKQ_IMAGE_WIDTH=width)

    assert "It sees the picture." in report
    assert re.search(f"^failed .* Set DESKQ_COORDINATES={used}.$", report, re.MULTILINE), report


def test_a_server_that_resizes_the_picture_is_recognised_and_the_advice_works(doctor):
    def model(request):
        return click_in(request, 480, 300)

    report = doctor(model)

    advice = dict(re.findall(r"(DESKQ_(?:IMAGE_WIDTH|COORDINATES))=(\w+)", report))
    assert len(advice) == 2, report
    assert "It hits the mark: 3 of 3" in doctor(model, **advice)


def test_looking_first_is_no_miss_but_cannot_go_on_for_ever(doctor, model_server):
    zoom = call("zoom", start_x=900, start_y=500, end_x=600, end_y=200)
    look = computer({"type": "screenshot"})

    assert "hits the mark: 3 of 3" in doctor(zoom, click_the_mark)
    assert "hits the mark: 3 of 3" in doctor(look, click_the_mark, DESKQ_DIALECT="computer")
    assert "It calls screenshot, but never clicks." in doctor(look, DESKQ_DIALECT="computer")
    assert len(model_server.requests[TASK]) == 6


def test_a_server_that_refuses_tools_is_told_from_one_that_refuses_pictures(doctor):
    refusal = error(400, "bad_request", "Not supported.")

    tools, pictures = doctor(refusal), doctor(refusal, reading=refusal)

    assert "Turn 1 fails. The model endpoint answered 400: Not supported." in tools
    assert "It takes a request without tools." in tools
    assert "A request with only a picture fails." in pictures
    assert "without tools" not in pictures


def test_a_refusal_of_the_third_request_shows(doctor):
    report = doctor(click_the_mark, click_the_mark, error(400, "bad_request", "History edited."))

    assert "failed  model    Turn 3 fails." in report
    assert "History edited." in report and "jobs would fail after they have acted" in report


def test_a_repeated_request_is_a_warning(doctor):
    report = doctor(call("teleport"), click_the_mark)

    assert "Requests that had to be repeated: 1. There is no tool 'teleport'" in report
    assert "failed" not in report


@pytest.mark.parametrize("reply", [HANG, error(429, "slow_down")], ids=["hangs", "throttles"])
def test_the_trial_ends_though_a_job_would_wait(doctor, reply):
    started = time.monotonic()

    report = doctor(reply, DESKQ_REQUEST_SECONDS="1")

    assert "Turn 1 fails. No usable reply came within 1 s." in report
    assert time.monotonic() - started < 15


def test_a_plugin_is_offered_and_never_run(doctor, model_server, tmp_path):
    (plugin := tmp_path / "bell.py").write_text(PLUGIN)

    doctor(call("ring_bell"), flags=["--plugin", str(plugin)])

    last = model_server.requests[TASK][-1]
    assert set(last.tools) == {"ring_bell", *(action.tool for action in BUILT_IN)}
    assert last.results[0].startswith("Refused")
    assert not list(tmp_path.glob("*.rung"))


def test_there_is_no_trial_offline_or_when_it_is_declined(doctor, model_server):
    for arguments in ({"flags": ["--no-trial"]}, {"DESKQ_DIALECT": "offline"}):
        report = doctor(click(), **arguments)

        assert "Trying" not in report and "answers in the" in report
        assert not model_server.requests[TASK]
