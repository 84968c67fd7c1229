"""Holds a large file's rows in little memory, and within what one request can carry."""

import json
from collections.abc import Iterable, Sequence
from typing import Any

from deskq_schemas import limits
from deskq_schemas.errors import DeskqError
from deskq_schemas.template import LINES, column_key, lines_in

# The rest of a request is for the rows' numbers and files.
_MOST_BYTES = limits.BATCH_BODY_BYTES * 15 // 16
_MOST_VALUES = limits.BATCH_BODY_VALUES * 9 // 10


class Shelf(Sequence[dict[str, Any]]):
    """Once the rows are too large with all of their columns, they keep only those that are used."""

    def __init__(self, used: Iterable[str] | None = None) -> None:
        self._used = None if used is None else set(map(column_key, used))
        self._packed: list[bytes] = []
        self._bytes = self._values = 0
        self.is_narrowed = False

    def append(self, row: dict[str, Any]) -> None:
        self._packed.append(self._pack(row))
        if self._is_overfull and self._used and not self.is_narrowed:
            self.is_narrowed, self._bytes, self._values = True, 0, 0
            for index, each in enumerate(self):
                self._packed[index] = self._pack(each)
        if self._is_overfull:
            most = f"{_MOST_BYTES // limits.MIB} MiB and {_MOST_VALUES:,} values"
            raise DeskqError(
                f"A batch holds at most {most}. Submit the file in parts, with --rows."
            )

    @property
    def _is_overfull(self) -> bool:
        return self._bytes > _MOST_BYTES or self._values > _MOST_VALUES

    def _pack(self, row: dict[str, Any]) -> bytes:
        row = self._narrowed(row) if self.is_narrowed else row
        packed = json.dumps(row, separators=(",", ":")).encode()
        self._bytes += len(packed)
        self._values += limits.values_in(packed) + 1
        return packed

    def _narrowed(self, row: dict[str, Any]) -> dict[str, Any]:
        kept = {name: row[name] for name in row if column_key(name) in (self._used or ())}
        return kept | (
            {LINES: list(map(self._narrowed, lines))} if (lines := lines_in(row)) else {}
        )

    def __len__(self) -> int:
        return len(self._packed)

    def __getitem__(self, index: Any) -> Any:
        packed = self._packed[index]
        return list(map(json.loads, packed)) if isinstance(packed, list) else json.loads(packed)
