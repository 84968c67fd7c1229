"""A recipe as bytes: a zip file of one JSON document and the frames that it names."""

import io
import json
import zipfile
from dataclasses import astuple
from typing import Any

from deskq_schemas import actions, computer
from deskq_worker.agent.replay.pixels.moves import Move
from deskq_worker.agent.replay.pixels.recipe import Recipe, Stage
from deskq_worker.agent.replay.pixels.stills import Still
from deskq_worker.agent.replay.pixels.ways import Way
from deskq_worker.agent.turn import Space
from deskq_worker.desktop.seeing.changes import Box

_DOCUMENT = "pixels-1.json"  # a release that changes the layout changes the name
_ACTIONS: dict[str, type[actions.Action]] = {
    "click": actions.Click,
    "double click": actions.DoubleClick,
    "click with": actions.ClickWith,
    "move": actions.MoveMouse,
    "drag": actions.Drag,
    "scroll": actions.Scroll,
    "type": actions.TypeText,
    "fill": actions.FillField,
    "press": actions.PressKeys,
    "open": actions.OpenApp,
    "click holding": computer.ClickHolding,
    "drag holding": computer.DragHolding,
    "scroll holding": computer.ScrollHolding,
    "press repeatedly": computer.RepeatKeys,
    "computer click": computer.Click,
    "computer double click": computer.DoubleClick,
    "computer move": computer.Move,
    "computer drag": computer.Drag,
    "computer scroll": computer.Scroll,
    "computer press": computer.Keypress,
    "computer type": computer.Type,
}
_NAMES = {kind: name for name, kind in _ACTIONS.items()}


def pack(recipe: Recipe) -> bytes:
    stills: dict[str, bytes] = {}

    def plain(value: Any) -> Any:
        match value:
            case Still():
                stills[value.name] = value.data
                return value.name
            case actions.Action():
                kind = next(each for each in type(value).__mro__ if each in _NAMES)
                return [_NAMES[kind], value.model_dump(mode="json", include=set(kind.model_fields))]
            case Box() | Space():
                return astuple(value)
        return {name: getattr(value, name) for name in value.__dataclass_fields__}

    with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive:
        archive.writestr(_DOCUMENT, json.dumps(recipe, default=plain))
        for name, data in stills.items():
            archive.writestr(name, data)
    return packed.getvalue()


def unpack(packed: bytes) -> Recipe:
    """Raises all kinds of exception if the bytes are damaged."""
    with zipfile.ZipFile(io.BytesIO(packed)) as archive:
        document = json.loads(archive.read(_DOCUMENT))
        names = set(archive.namelist()) - {_DOCUMENT}
        stills = {name: Still(int(name.partition("-")[0]), archive.read(name)) for name in names}

    def boxes(given: list[list[int]]) -> list[Box]:
        return [Box(*edges) for edges in given]

    def move(given: dict[str, Any]) -> Move:
        kind, arguments = given["action"] or (None, None)
        return Move(
            given["tool"],
            _ACTIONS[kind].model_validate(arguments) if kind else None,
            Space(*given["space"]),
            stills[given["before"]],
            stills[given["after"]],
            tuple(boxes(given["last_key"])),
            given["is_continuation"],
            Box(*given["field"]) if given["field"] else None,
        )

    def stage(given: dict[str, Any]) -> Stage:
        ways = [Way(tuple(map(move, way["moves"]))) for way in given["ways"]]
        readings = list(map(tuple, given["readings"]))
        return Stage(ways, given["taken"], readings, boxes(given["varies"]))

    parts = {
        "stages": list(map(stage, document["stages"])),
        "start": stills[document["start"]],
        "varies": boxes(document["varies"]),
    }
    return Recipe(**document | parts)
