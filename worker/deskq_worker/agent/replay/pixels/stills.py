"""Frames that are kept. A row has dozens, and each would take megabytes as it is."""

import hashlib
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Self

import numpy as np
from isal import isal_zlib as zlib

from deskq_worker.desktop.seeing.changes import Frame


@dataclass(frozen=True)
class Still:
    width: int
    data: bytes = field(repr=False)

    @classmethod
    def of(cls, frame: Frame) -> Self:
        return cls(frame.shape[1], zlib.compress(frame.tobytes(), 1))

    @property
    def frame(self) -> Frame:
        return _unpacked(self)

    @property
    def name(self) -> str:
        return f"{self.width}-{hashlib.sha256(self.data).hexdigest()[:16]}"


@lru_cache(maxsize=12)
def _unpacked(still: Still) -> Frame:
    return np.frombuffer(zlib.decompress(still.data), np.uint32).reshape(-1, still.width)
