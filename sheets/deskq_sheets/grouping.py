"""Makes one record of the rows that share some columns: a head, and a list of lines."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

from deskq_schemas import limits
from deskq_schemas.template import LINES, cell, column_key
from deskq_sheets.doubts import Doubt, Doubts
from deskq_sheets.line import Line
from deskq_sheets.shelf import Shelf

_NO_VALUES: dict[str, Any] = {}


@dataclass(frozen=True, slots=True)
class _Member:
    line: Line
    """Without its values, which are on the shelf."""
    index: int
    is_taken: bool
    """One that is not may still be where its record's head is written."""


class Records:
    def __init__(
        self,
        by: Sequence[str],
        head: Sequence[str],
        of_lines: Sequence[str],
        optional: Collection[str],
    ) -> None:
        """`head` and `of_lines` are the columns that are used outside a section, and inside one."""
        self._by, self._optional = by, optional
        self._head = set(map(column_key, (*by, *head)))
        self._used = [*by, *head, *of_lines]
        self._of_lines = set(map(column_key, of_lines)) - self._head
        self._varying = set[str]()
        self.shelf = Shelf(self._used)
        self._groups: dict[tuple[str, ...], list[_Member]] = {}
        self._last: tuple[str, ...] | None = None
        self._strays: list[Line] = []

    def add(self, line: Line, is_taken: bool) -> None:
        try:
            self._last = self._identity(line.values)
        except ValueError as error:
            self._last = None
            self._strays += [replace(line, problem=line.problem or f": {error}")] * is_taken
            return
        member = _Member(replace(line, values=_NO_VALUES), len(self.shelf), is_taken)
        self._groups.setdefault(self._last, []).append(member)
        self.shelf.append(line.values)

    def _identity(self, row: dict[str, Any]) -> tuple[str, ...]:
        """A row that names no record goes on with the one above it."""
        if isinstance(row.get(LINES), list):
            raise ValueError(f"it has {LINES!r} already, and so needs no --group-by")
        if self._last and not any(cell(row, name, self._by).strip() for name in self._by):
            return self._last
        return tuple(cell(row, name, self._optional).strip() for name in self._by)

    def lines(self, numbers: Collection[int] | None, doubts: Doubts) -> Iterator[Line]:
        """A line for each record, or for each of its faults."""
        yield from (line for line in self._strays if numbers is None or line.number in numbers)
        for members in self._groups.values():
            first, *others = (self.shelf[each.index] for each in members)
            for row in others:
                self._varying.update(n for n in row if _differs(row[n], first.get(n, "")))
        for members in self._groups.values():
            own = [each.line.number for each in members if each.is_taken]
            if not (chosen := [n for n in own if numbers is None or n in numbers]):
                continue
            if len(chosen) < len(own):
                left = next(number for number in own if number not in chosen)
                yield Line(chosen[0], {}, f": --rows leaves out row {left}, of the same record")
            elif len(own) > limits.ROW_LINES:
                yield Line(own[0], {}, f": its record has more than {limits.ROW_LINES:,} lines")
            else:
                yield from self._record(self._without_copies(members, doubts))

    def _without_copies(self, members: list[_Member], doubts: Doubts) -> list[_Member]:
        """The same line twice is common. All of a record's lines over again are a doubt."""
        taken = [each for each in members if each.is_taken]
        rows = [self._of_line(self.shelf[each.index]) for each in taken]
        sizes = (size for size in range(1, len(rows)) if len(rows) % size == 0)
        size = next((size for size in sizes if rows == rows[:size] * (len(rows) // size)), 0)
        is_one_run = taken[-1].index - taken[0].index == len(taken) - 1
        if not size or (size == 1 and is_one_run) or not self._of_lines:
            return members
        places = [
            f"row {each.line.number} (as {taken[n % size].line.number})"
            for n, each in enumerate(taken)
        ]
        is_left_out = [doubts.leaves_out(Doubt.DUPLICATES, place) for place in places[size:]]
        return members[: members.index(taken[size])] if any(is_left_out) else members

    def _of_line(self, row: dict[str, Any]) -> list[Any]:
        return [row[name] for name in row if column_key(name) in self._of_lines]

    def _is_of_head(self, name: str) -> bool:
        """A column that is not used is too, if no record has a second value in it."""
        key = column_key(name)
        return key in self._head or not (key in self._of_lines or name in self._varying)

    def _record(self, members: Sequence[_Member]) -> Iterator[Line]:
        head: dict[str, Any] = {}
        written_in: dict[str, Line] = {}
        lines, faults = [], []
        for member in members:
            line, row = member.line, self.shelf[member.index]
            for name in filter(self._is_of_head, row):
                if name not in head or (_is_blank(head[name]) and member.is_taken):
                    head[name], written_in[name] = row[name], line
                elif member.is_taken and _differs(row[name], head[name]):
                    faults.append(Line(line.number, {}, _conflict(name, row, head, written_in)))
            if member.is_taken:
                lines.append({name: row[name] for name in row if not self._is_of_head(name)})
        # Of a row that is left out, only the head counts, but it may be the one with a fault.
        counted = [m.line for m in members if m.is_taken or m.line in written_in.values()]
        if LINES in head and LINES in self._head:
            faults.append(Line(counted[0].number, {}, f": a column of a head is named {LINES!r}"))
        if faults := [*faults, *(line for line in counted if line.problem)]:
            yield from faults
            return
        numbers = tuple(each.line.number for each in members if each.is_taken)
        yield Line(
            numbers[0],
            head | {LINES: lines},
            roundings=tuple(each for line in counted for each in line.roundings),
            is_undone=any(line.is_undone for line in counted),
            earlier_key=counted[0].earlier_key,
            members=numbers,
        )


def _is_blank(value: Any) -> bool:
    return value is None or not str(value).strip()


def _differs(value: Any, of_head: Any) -> bool:
    return value != of_head and not _is_blank(value) and str(value).strip() != str(of_head).strip()


def _conflict(
    name: str, row: dict[str, Any], head: dict[str, Any], written_in: dict[str, Line]
) -> str:
    return (
        f": {name!r} is {row[name]!r}, but {head[name]!r} in row {written_in[name].number} of the "
        "same record. If each line has its own, put it between {{#lines}} and {{/lines}}"
    )
