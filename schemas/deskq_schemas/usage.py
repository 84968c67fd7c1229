from typing import Self

from deskq_schemas.base import Record


class Usage(Record):
    """What the model was asked for. The cache's reads and writes are part of the input."""

    requests: int = 0
    input_tokens: int = 0
    cached_tokens: int = 0
    cache_write_tokens: int = 0
    output_tokens: int = 0
    total_tokens: int = 0
    cost: float | None = None

    @classmethod
    def of_tokens(
        cls,
        read: int | None,
        cached: int | None,
        written: int | None,
        cache_writes: int | None = None,
    ) -> Self:
        """From a provider's counts, any of which it may leave out."""
        return cls(
            input_tokens=read or 0,
            cached_tokens=cached or 0,
            cache_write_tokens=cache_writes or 0,
            output_tokens=written or 0,
            total_tokens=(read or 0) + (written or 0),
        )

    def __add__(self, other: Self) -> Self:
        sums = {
            name: (mine or 0) + (getattr(other, name) or 0)
            for name, mine in self
            if mine is not None or getattr(other, name) is not None
        }
        return type(self)(**sums)
