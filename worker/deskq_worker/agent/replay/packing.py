"""A recipe as bytes: a zip file of one JSON document and the frames that it names."""

import io
import json
import zipfile
from dataclasses import astuple
from typing import Any

from deskq_schemas import actions, computer
from deskq_worker.agent.replay.moves import Move
from deskq_worker.agent.replay.recipe import Recipe, Stage
from deskq_worker.agent.replay.stills import Still
from deskq_worker.agent.replay.ways import Way
from deskq_worker.agent.turn import Space
from deskq_worker.desktop.seeing.changes import Box

_DOCUMENT = "recipe-1.json"  # a release that changes the layout changes the name
_ACTIONS = {
    f"{kind.__module__}.{kind.__name__}": kind
    for module in (actions, computer)
    for kind in vars(module).values()
    if isinstance(kind, type) and issubclass(kind, actions.Action)
}


def pack(recipe: Recipe) -> bytes:
    stills: dict[str, bytes] = {}

    def plain(value: Any) -> Any:
        match value:
            case Still():
                stills[value.name] = value.data
                return value.name
            case actions.Action():
                kind = next(k for k in type(value).__mro__ if k in _ACTIONS.values())
                return [f"{kind.__module__}.{kind.__name__}", value.model_dump(mode="json")]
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
            Box(*given["field"]) if given.get("field") else None,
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
