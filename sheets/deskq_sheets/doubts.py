"""Rows that could be submitted, but of which only their owner knows whether they are meant."""

import re
from collections import defaultdict
from collections.abc import Collection, Sequence
from enum import StrEnum

from deskq_schemas.errors import DeskqError
from deskq_sheets.line import Line

_WORD = (
    r"((grand|sub|sous|zwischen|end)[ -]?)?"
    r"(totals?|sum|summe|gesamt(summe|ergebnis)?|total[ei]|totaal|suma|razem|итого|[合小][計计])"
)
_LABEL = re.compile(rf"\s*({_WORD}\b.{{0,30}}|.{{1,40}} (?-i:Total|Ergebnis))\s*", re.IGNORECASE)
_BARE_LABEL = re.compile(rf"\0 *{_WORD} *:? *\0", re.IGNORECASE)
_MOST_NAMED = 20


class Doubt(StrEnum):
    HIDDEN = "hidden"
    TOTALS = "totals"
    DUPLICATES = "duplicates"
    ROUNDED = "rounded"
    UNDONE = "undone"


_WORDS = {
    Doubt.HIDDEN: "Hidden or filtered out",
    Doubt.TOTALS: "What looks like a total",
    Doubt.DUPLICATES: "The same as earlier",
    Doubt.ROUNDED: "A cell's format hides digits",
    Doubt.UNDONE: "Not done in the batch whose results these are",
}
_OTHER_WAYS = {
    Doubt.DUPLICATES: " If such rows are the lines of one record, use --group-by instead.",
    Doubt.ROUNDED: " That types what is shown, and `--stored-values` types what is stored.",
}


class Doubts:
    def __init__(self, skipped: Collection[Doubt], kept: Collection[Doubt]) -> None:
        if both := set(skipped) & set(kept):
            raise DeskqError(f"--skip and --keep both name {min(both)}.")
        self.skipped, self.kept = skipped, kept
        self._places = defaultdict[Doubt, list[str]](list)

    def leaves_out(self, doubt: Doubt, place: str) -> bool:
        """Notes a row that is in doubt. One that awaits an answer stays, so as to be checked."""
        if doubt not in self.kept:
            self._places[doubt].append(place)
        return doubt in self.skipped

    @property
    def questions(self) -> dict[Doubt, str]:
        return {each: self._naming(each) for each in self._places if each not in self.skipped}

    @property
    def errors(self) -> list[str]:
        return [
            f"{question} `--skip {doubt}` leaves such rows out, and `--keep {doubt}` takes them."
            + _OTHER_WAYS.get(doubt, "")
            for doubt, question in self.questions.items()
        ]

    @property
    def warnings(self) -> list[str]:
        return [f"{self._naming(each)} Left out." for each in self._places if each in self.skipped]

    def _naming(self, doubt: Doubt) -> str:
        between = "; " if doubt is Doubt.ROUNDED else ", "
        return f"{_WORDS[doubt]}: {listed(self._places[doubt], between)}."


def looks_like_total(line: Line, is_last: bool) -> bool:
    texts = [value for value in line.values.values() if isinstance(value, str)]
    if not (is_last or not all(map(str.strip, texts))):
        return False
    first = next(filter(str.strip, texts), "")
    return bool(_LABEL.fullmatch(first) or _BARE_LABEL.search("\0".join(["", *texts, ""])))


def listed(items: Sequence[str], between: str = ", ") -> str:
    more = [f"and {len(items) - _MOST_NAMED:,} more"] if len(items) > _MOST_NAMED else []
    return between.join([*items[:_MOST_NAMED], *more])
