"""Where the last page has shown a row's output, such as the number of a new document."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

from deskq_worker.agent.replay.elements import patterns
from deskq_worker.agent.replay.elements.patterns import Pattern
from deskq_worker.agent.replay.elements.views import View
from deskq_worker.agent.replay.texts import Row

_VALUE = "\0"
_WHOLE = ""  # the name of an output that is no object
_ANY_CODE = r"[\w./-]+"

Ending = tuple[View, View, Row]
"""The page before the last press, the page after it, and the row."""


@dataclass(frozen=True)
class Spot:
    """The places that have shown one of the output's values in every row."""

    places: tuple[Pattern, ...]
    shape: str
    kind: type

    @classmethod
    def of(cls, values: Sequence[Any], endings: Sequence[Ending]) -> "Spot | None":
        """A value that has never varied may be on the page by chance."""
        kinds, texts = set(map(type, values)), list(map(str, values))
        if kinds not in ({str}, {int}, {float}) or len(set(texts)) < 2 or not all(texts):
            return None
        shapes = {re.sub(r"\d+", r"\\d+", re.escape(text)) for text in texts}
        shape = shapes.pop() if len(shapes) == 1 else _ANY_CODE
        before, after, row = endings[0]
        own = {**row, _VALUE: texts[0]}
        found = {patterns.blanked(each, own, [_VALUE]) for each in _passages(before, after)}
        places = tuple(
            place
            for place in sorted(found)
            if place[1::2].count(_VALUE) == 1
            and (shape != _ANY_CODE or patterns.words_in(place[::2]))
            and all(_read(place, shape, e) == {t} for t, e in zip(texts, endings, strict=True))
        )
        return cls(places, shape, kinds.pop()) if places else None

    def read(self, ending: Ending) -> Any:
        """None unless all its places show one value."""
        found = [_read(place, self.shape, ending) for place in self.places]
        if len(found[0]) != 1 or any(each != found[0] for each in found):
            return None
        try:
            return self.kind(found[0].pop())
        except ValueError:
            return None


def spots_of(outputs: Sequence[Any], endings: Sequence[Ending]) -> dict[str, Spot]:
    """Empty unless the whole output can be read."""
    parts = [each if isinstance(each, dict) else {_WHOLE: each} for each in outputs]
    if any(each.keys() != parts[0].keys() for each in parts):
        return {}
    spots = {name: Spot.of([each[name] for each in parts], endings) for name in parts[0]}
    found = {name: spot for name, spot in spots.items() if spot}
    return found if len(found) == len(spots) else {}


def output_in(spots: Mapping[str, Spot], ending: Ending) -> Any:
    output = {name: spot.read(ending) for name, spot in spots.items()}
    return None if not output or None in output.values() else output.get(_WHOLE, output)


def _passages(before: View, after: View) -> list[str]:
    """What is new, alone and after the words that lead up to it."""
    held = [f"{c.slot.name.label}\n{c.value}" for c in after.controls if c not in before.controls]
    pairs = [pair for pair in pairwise(("", *after.texts)) if pair[1] not in before.texts]
    return [*held, *map("\n".join, pairs), *(text for _, text in pairs)]


def _read(place: Pattern, shape: str, ending: Ending) -> set[str]:
    before, after, row = ending
    expression = patterns.expression(place, row, {_VALUE: f"(?P<value>{shape})"})
    return {
        found["value"] for found in map(expression.fullmatch, _passages(before, after)) if found
    }
