"""Finds a secret in a text that may have cut it short or changed its capitals."""

from collections.abc import Iterable

SHORTEST = 4
"""Of a value that is worth hiding at all when it is only an echo of a secret."""


class Pieces:
    """Half of a value, or six to twelve characters. Shorter pieces are common in any text, and to
    mark them would spell the secret out."""

    def __init__(self, values: Iterable[str] = ()) -> None:
        self.values: set[str] = set()
        self._pieces: set[str] = set()
        self.add(values)

    def add(self, values: Iterable[str]) -> None:
        for value in set(values) - self.values:
            length = min(max(len(value) // 2, 6), 12, len(value))
            starts = range(len(value) - length + 1)
            self._pieces.update(value[n : n + length].lower() for n in starts)
            self.values.add(value)

    def spans_in(self, text: str) -> list[tuple[int, int]]:
        """Each as long as it can be, and in order."""
        found = sorted(
            (start, start + length)
            for length in set(map(len, self._pieces))
            for start in range(len(text) - length + 1)
            if text[start : start + length].lower() in self._pieces
        )
        spans: list[tuple[int, int]] = []
        for start, end in found:
            if spans and start <= spans[-1][1]:
                start, end = spans[-1][0], max(spans.pop()[1], end)
            spans.append((start, end))
        return spans

    def places_in(self, text: str) -> set[int]:
        return {place for span in self.spans_in(text) for place in range(*span)}
