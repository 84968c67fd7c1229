"""A provider and a key are enough, and each provider gets requests that keep its rules."""

import asyncio
import json
import os
import re
from pathlib import Path
from unittest.mock import patch

import pytest

from deskq_schemas.errors import DeskqError
from deskq_worker.agent.model import Call, CallResult, Exchange, Limits, Prompt, Reply
from deskq_worker.agent.tools.plugins import load_toolbox
from deskq_worker.models.choice import choose
from deskq_worker.models.dialects import open_model
from deskq_worker.models.faults import classify
from deskq_worker.models.presets import PRESETS
from deskq_worker.models.probe import probe_prompt
from deskq_worker.settings import WorkerSettings
from tests.support.fake_desk import FakeDesk
from tests.support.model.providers import PROVIDERS
from tests.support.model.script import call, click, error
from tests.support.model.server import KEY, ModelServer

pytestmark = pytest.mark.quick

OWN = "http://models.invalid/v1"
AZURE = "https://acme.openai.azure.com"
GEMINI = "https://generativelanguage.googleapis.com/v1beta/openai"
OPENROUTER = "https://openrouter.ai/api/v1"
# Each key is its provider's name, to show where it went.
KEYS = {f"{name.upper()}_API_KEY": name for name in ("openai", "anthropic", "gemini", "mistral")}
KEYS |= {"OPENROUTER_API_KEY": "openrouter", "AZURE_OPENAI_API_KEY": "azure"}
DONE = call("done", summary="Done.", success=True)


def chosen(**variables):
    """Lower-case names are deskq's own."""
    environment = {
        name if name.isupper() else f"DESKQ_{name.upper()}": str(value)
        for name, value in variables.items()
    }
    with patch.dict(os.environ, environment, clear=True):
        return choose(WorkerSettings(_env_file=None))


def connection(settings):
    if settings.dialect == "messages":
        return settings.anthropic_base_url, settings.anthropic_api_key
    return settings.openai_base_url, settings.openai_api_key


@pytest.fixture
def server():
    yield (server := ModelServer())
    server.stop()


def desk_at(server, provider, **settings):
    server.provider = PROVIDERS[provider]
    model = None if "model" in PRESETS[provider].settings else "qwen3-vl"
    return FakeDesk(server, **{"DESKQ_PROVIDER": provider, "DESKQ_MODEL": model} | settings)


def with_model(server, use, **variables):
    async def run():
        model, name = open_model(settings)
        try:
            return await use(model, name)
        finally:
            await model.close()

    settings = chosen(OPENAI_BASE_URL=f"{server.url}/v1", OPENAI_API_KEY=KEY, **variables).settings
    return asyncio.run(run())


@pytest.mark.parametrize(
    ("given", "dialect", "coordinates", "address", "key"),
    [
        ({"provider": "openai"}, "responses", "pixels", "https://api.openai.com/v1", "openai"),
        ({"provider": "anthropic"}, "messages", "pixels", "https://api.anthropic.com", "anthropic"),
        ({"provider": "gemini"}, "chat", "grid", GEMINI, "gemini"),
        ({"provider": "mistral"}, "chat", "grid", "https://api.mistral.ai/v1", "mistral"),
        ({"provider": "openrouter"}, "chat", "pixels", OPENROUTER, "openrouter"),
        (
            {"provider": "openrouter", "model": "qwen/qwen3-vl"},
            "chat",
            "grid",
            OPENROUTER,
            "openrouter",
        ),
        (
            {"provider": "azure", "AZURE_OPENAI_ENDPOINT": f"{AZURE}/"},
            "responses",
            "pixels",
            f"{AZURE}/openai/v1",
            "azure",
        ),
        (
            {"provider": "ollama", "model": "qwen2.5vl"},
            "chat",
            "pixels",
            "http://127.0.0.1:11434/v1",
            None,
        ),
        (
            {"provider": "vllm", "model": "Qwen/Qwen2.5-VL-7B", "OPENAI_BASE_URL": OWN},
            "chat",
            "pixels",
            OWN,
            "openai",
        ),
        ({"model": "gpt-6-sol"}, "responses", "pixels", "https://api.openai.com/v1", "openai"),
        (
            {"model": "claude-opus-5-6"},
            "messages",
            "pixels",
            "https://api.anthropic.com",
            "anthropic",
        ),
        ({"model": "gemini-3.8-flash"}, "chat", "grid", GEMINI, "gemini"),
        (
            {"model": "openai/gpt-6-sol", "OPENAI_BASE_URL": OPENROUTER},
            "chat",
            "pixels",
            OPENROUTER,
            "openrouter",
        ),
        ({"model": "claude-opus-5-6", "OPENAI_BASE_URL": OWN}, "chat", "grid", OWN, "openai"),
        ({"provider": "gemini", "OPENAI_BASE_URL": OWN}, "chat", "grid", OWN, "openai"),
        (
            {"model": "gpt-4o", "extra_body": '{"max_tokens": 9}'},
            "chat",
            "pixels",
            "https://api.openai.com/v1",
            "openai",
        ),
        (
            {"provider": "anthropic", "dialect": "chat", "coordinates": "grid"},
            "chat",
            "grid",
            "https://api.anthropic.com/v1",
            "anthropic",
        ),
    ],
)
def test_what_is_chosen(given, dialect, coordinates, address, key):
    choice = chosen(**given, **KEYS)

    assert (choice.settings.dialect, choice.settings.coordinates) == (dialect, coordinates)
    assert connection(choice.settings) == (address, key)
    assert choose(choice.settings).settings == choice.settings


def test_an_unknown_address_changes_nothing():
    choice = chosen(model="gpt-6-sol", OPENAI_BASE_URL="http://me:hunter2@models.invalid/v1")

    assert choice.settings.provider is None
    assert "No preset is used" in choice.explanation
    assert "hunter2" not in choice.explanation


def test_a_key_alone_configures_no_model():
    assert chosen(**KEYS).settings.model is None


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"provider": "opanai"}, "must be one of: openai, "),
        ({"provider": "gemini", "OPENAI_API_KEY": "openai"}, "needs a key in GEMINI_API_KEY"),
        ({"provider": "gemini", "OPENAI_BASE_URL": OPENROUTER, **KEYS}, "an address of openrouter"),
        ({"provider": "azure", **KEYS}, "needs AZURE_OPENAI_ENDPOINT"),
        ({"provider": "vllm", "model": "a", **KEYS}, "needs OPENAI_BASE_URL"),
        ({"provider": "ollama"}, "needs DESKQ_MODEL"),
    ],
)
def test_what_is_missing_is_named(given, message):
    with pytest.raises(DeskqError, match=message):
        chosen(**given)


def test_the_user_beats_the_server_which_beats_the_preset(server):
    def limits(**given):
        return with_model(
            server, lambda model, name: model.limits(name), provider="openai", **given
        )

    assert limits() == Limits(128_000, 16_000, 16)
    assert limits(model="tiny") == Limits(3_500, 16_000, 16)
    assert limits(model="scripted", context_window=9_000, most_images=3) == Limits(9_000, 1_024, 3)


def test_geminis_thinking_counts_as_output(server):
    assert desk_at(server, "gemini").run(DONE).job.usage.output_tokens == 20 + 300


@pytest.mark.parametrize("provider", PRESETS)
def test_30_steps_with_a_skip_a_zoom_a_retry_and_a_cut(server, provider):
    desk = desk_at(server, provider)
    desk.window.changes = [None, None, "a dialog appeared"]
    replies = [click(10 * n, 300, note=f"Field {n} is next.") for n in range(28)]
    replies.insert(6, call("zoom", start_x=0, start_y=0, end_x=200, end_y=200))
    for number, reply in enumerate(replies):
        reply.reasoning = f"Thought {number}"
    replies[9].calls[0].id = ""
    replies.insert(12, call("click", x="left"))
    replies.insert(22, error(400, "context_length_exceeded"))

    run = desk.run(*replies, DONE, max_steps=30)

    assert (run.ending, len(run.steps), run.outcomes.count("skipped")) == ("completed", 29, 1)
    assert len(desk.window.clicks) == 27
    retries = [retry.kind for step in run.steps for retry in step.retries]
    assert retries == ["invalid_tool_call", "context_length_exceeded"]
    assert run.requests[23].tokens < run.requests[22].tokens


@pytest.mark.parametrize("provider", ["azure", "openrouter", "vllm"])
def test_reasoning_goes_back(server, provider):
    thoughtful = click()
    thoughtful.reasoning = "A thought"

    run = desk_at(server, provider).run(thoughtful, DONE)

    assert "A thought" in json.dumps(run.requests[1].body)


def test_reasoning_with_no_content_does_not_go_back_nor_do_the_ids_that_hang_on_it(server):
    server.provider, thoughtful = PROVIDERS["azure"], click(note="A note")
    thoughtful.reasoning = "A thought"

    run = FakeDesk(server, DESKQ_DIALECT="responses").run(thoughtful, DONE)

    assert run.ending == "completed"
    assert not any("id" in item for item in run.requests[1].body["input"])


def test_a_model_that_does_not_reason_is_asked_for_reasoning_once(server):
    refusal = error(400, None, "Encrypted content is not supported with this model.")

    run = desk_at(server, "openai").run(refusal, click(), DONE)

    assert ["include" in seen.body for seen in run.requests] == [True, False, False]


def test_cache_writes_are_counted(server):
    assert desk_at(server, "openrouter").run(click(), DONE).job.usage.cache_write_tokens == 100


def test_a_task_that_ollama_would_cut_is_not_sent(server):
    run = desk_at(server, "ollama").run(DONE, instructions="Mind the gap. " * 700)

    assert (run.ending, run.requests) == ("context_length_exceeded", [])
    assert "DESKQ_CONTEXT_WINDOW" in run.job.error.message


def test_vllm_says_overflow_in_other_words_when_there_are_images():
    words = "The decoder prompt (length 9000) is longer than the maximum model length of 8192."

    assert classify(400, {"message": words}).kind == "context_length_exceeded"


@pytest.mark.parametrize(
    "given",
    [{"provider": name} for name in ("openai", "gemini", "mistral", "openrouter")]
    + [{"provider": "openai", "store": 1}],
)
def test_a_turn_of_our_own_making_with_several_calls(server, given):
    server.provider = PROVIDERS[given["provider"]]
    calls = tuple(Call(f"ours_{n}", "wait", f'{{"seconds": {n}}}') for n in (1, 2))
    (picture,) = probe_prompt("", ()).images
    turn = Exchange(Reply("A note", calls), (CallResult("Done.", ("done",)),) * 2, (picture,))
    tools = load_toolbox().specs

    with_model(
        server,
        lambda model, name: model.ask(
            Prompt(name, "Act.", ("A task",), (turn,), tools, most_calls=2)
        ),
        **given,
    )

    (seen,) = server.requests["A task"]
    assert seen.calls == [("wait", {"seconds": 1}), ("wait", {"seconds": 2})]
    assert (seen.notes[0], seen.body["parallel_tool_calls"]) == ("A note", True)


ODD_TYPES = """
import decimal, enum, pathlib
from typing import Annotated, Any, Literal
import pydantic
import deskq

class Size(enum.Enum):
    SMALL = "small"

class Cat(pydantic.BaseModel):
    kind: Literal["cat"]

class Dog(pydantic.BaseModel):
    kind: Literal["dog"]

@deskq.tool
def odd(
    size: Annotated[Size, pydantic.Field(description="How large")],
    pair: tuple[str, int],
    tags: set[str],
    path: pathlib.Path,
    price: decimal.Decimal,
    pet: Annotated[Cat | Dog, pydantic.Field(discriminator="kind")],
) -> str:
    return repr((size.name, pair, tags, path.name, price, pet))

@deskq.tool
def anything(value: Any, more: list) -> str:
    return repr(value)

@deskq.tool
def mapping(values: dict[str, tuple[int, int]]) -> str:
    return repr(values)
"""


@pytest.mark.parametrize("provider", ["openai", "gemini", "anthropic"])
def test_plugins_with_odd_types_give_valid_requests(server, tmp_path, provider):
    (plugin := tmp_path / "odd_types.py").write_text(ODD_TYPES)
    odd = {"size": "small", "pair": ["a", 1], "tags": ["b"], "path": "/c", "price": "1.5"}

    run = desk_at(server, provider, plugins=[str(plugin)]).run(
        call("odd", **odd, pet={"kind": "dog"}),
        call("anything", value={"a": [1]}, more=[]),
        call("mapping", values={"a": [1, 2]}),
        DONE,
    )

    assert [step.result for step in run.steps[:3]] == [
        "Done: ('SMALL', ('a', 1), {'b'}, 'c', Decimal('1.5'), Dog(kind='dog'))",
        "Done: {'a': [1]}",
        "Done: {'a': (1, 2)}",
    ]
    loose = [spec.name for spec in load_toolbox([str(plugin)]).specs if not spec.strict]
    assert loose == ["anything", "mapping"]


def test_compose_passes_every_setting_that_is_not_about_the_machine():
    compose = (Path(__file__).parents[2] / "docker-compose.yml").read_text()
    passed = re.findall(r"^ +(\w+): \$\{\1:-\}$", compose.partition("\n  worker:")[2], re.MULTILINE)
    machine = {"url", "redis_url", "data_dir", "log_format", "keep_seconds"}
    machine |= {"apps", "keep_desktop", "spare_desktop", "reset_command", "desktop_user"}
    machine |= {"confine", "desktop_folders"}

    assert set(passed) >= {
        field.alias or f"DESKQ_{name.upper()}"
        for name, field in WorkerSettings.model_fields.items()
        if name not in machine
    }
