"""The user's own tools."""

import json
from pathlib import Path

import pytest

from tests.support.model.script import call, click, done, say

ROOT = Path(__file__).parents[2]
WEATHER = ROOT / "examples" / "weather.py"
PLUGIN = '''
import asyncio, threading
import pydantic
import deskq

class Line(pydantic.BaseModel):
    item: str
    count: int = 1

@deskq.tool
async def order(lines: list[Line], tool: str | None = None) -> str:
    """Place an order."""
    await asyncio.sleep(0)
    return f"{sum(line.count for line in lines)} items"

@deskq.tool(timeout_seconds=0.2)
def hang() -> None:
    threading.Event().wait()

@deskq.tool
def leave() -> None:
    raise SystemExit(3)

@deskq.tool
async def break_off(by_exit: bool) -> None:
    raise SystemExit(4) if by_exit else asyncio.CancelledError()

@deskq.tool
async def sabotage() -> None:
    asyncio.current_task().cancel()
    await asyncio.sleep(0)
'''


@pytest.fixture(scope="module")
def _desk(fleet):
    (fleet.folder / "shop.py").write_text(PLUGIN)
    return fleet.desk("--plugin", WEATHER, "--plugin", "shop")


def test_typed_functions_become_strict_tools(desk):
    lines = [{"item": "tea", "count": 2}, {"item": "jam", "count": 1}]

    run = desk.run(
        call("get_weather", city="Oslo", unit="celsius"),
        call("order", lines=lines, tool=None),
        done(),
    )

    assert run.requests[-1].results == ['Done: {"celsius":-4}', "Done: 3 items"]
    assert run.steps[0].arguments == {"city": "Oslo", "unit": "celsius"}
    assert run.requests[0].tools["order"]["$defs"]["Line"]["additionalProperties"] is False
    assert run.job.acted


def test_wrong_arguments_never_reach_the_function(desk):
    run = desk.run(call("get_weather", city="Oslo", unit="kelvin"), done("Sorry."))

    assert (run.steps, run.job.acted) == ([], False)
    assert "unit: Input should be 'celsius' or 'fahrenheit'" in run.requests[1].words


def test_an_exception_or_a_timeout_is_a_failed_result(desk):
    run = desk.run(
        call("get_weather", city="Atlantis"), call("hang"), call("leave"), done("Sorry.")
    )

    assert run.requests[-1].results == [
        "Failed: LookupError: there is no station in Atlantis",
        "Failed: it took over 0.2 s, and may still take effect.",
        "Failed: RuntimeError: 3",
    ]


def test_an_async_function_can_neither_end_the_worker_nor_hang_the_job(desk):
    run = desk.run(*(call("break_off", by_exit=each) for each in (True, False)), call("sabotage"))

    assert run.requests[-1].results == [
        "Failed: RuntimeError: 4",
        "Failed: RuntimeError: it was cancelled",
    ]
    assert run.ending == "internal_error"


def test_a_job_that_lists_an_unknown_tool_waits_and_says_why(fleet, desk):
    job = desk.submit(click(), tools=["click", "get_wether"])

    assert desk.run(done(), tools=["click", "get_weather"]).ending == "completed"
    assert fleet.client.get(job).hint.endswith("offers tool:get_wether.")


def test_a_tools_file_is_offered_as_it_is_written(fleet):
    eight = json.loads((ROOT / "tools.json").read_text())[:8]
    eight[0]["function"]["description"] = "Klicke einmal, für Knöpfe."
    text = json.dumps(eight, indent=2, ensure_ascii=False).replace("\n", "\r\n")
    (fleet.folder / "eight.json").write_text(text, encoding="utf-8-sig")
    desk = fleet.desk("--tools", "eight.json")

    run = desk.run(click(), say("FINISHED."))

    assert (run.ending, len(desk.window.clicks)) == ("completed", 1)
    assert run.requests[0].body["tools"] == eight
    assert "call done" not in run.requests[0].system


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.json", '[{"function": {"name": "get_weather"}}]', "get_weather has no handler"),
        ("b.json", '[{"name": "click"}]', "the handler of click takes x, y, button"),
        ("c.json", "[{]", "c.json is no list of tools: Invalid JSON"),
        ("empty.py", "", "has no function that is marked"),
        ("broken.py", "1 / 0", "ZeroDivisionError"),
        ("vague.py", "import deskq\n@deskq.tool\ndef f(a): ...", "a must be a named parameter"),
        ("twin.py", "import deskq\n@deskq.tool\ndef click(): ...", "two tools named click"),
    ],
)
def test_a_mistake_is_refused_at_the_start(fleet, name, content, message):
    (fleet.folder / name).write_text(content)

    result = fleet.cli("tools", "--plugin" if name.endswith(".py") else "--tools", name)

    assert (result.returncode, len(result.stderr.splitlines())) == (1, 1)
    assert message in result.stderr
