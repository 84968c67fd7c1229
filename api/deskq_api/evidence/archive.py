"""A zip file that is handed on as it grows. Nothing that grows with it is held in memory."""

import hashlib
import pickle
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from datetime import datetime
from functools import partial
from typing import IO, Any
from zipfile import ZIP_DEFLATED, ZIP_STORED, ZipFile, ZipInfo

CHECKSUMS = "SHA256SUMS"
_PIECE_BYTES = 256 * 1024


def pieces_of(file: IO[bytes]) -> Iterator[bytes]:
    file.seek(0)
    return iter(partial(file.read, _PIECE_BYTES), b"")


class _Outlet:
    """It cannot seek, so that `ZipFile` never goes back to what has been handed on."""

    def __init__(self, file: IO[bytes]) -> None:
        self.write, self.flush = file.write, file.flush


class _Directory:
    """In place of `ZipFile`'s list of its members."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file, self._count = file, 0

    def append(self, member: ZipInfo) -> None:
        pickle.dump(member, self._file)
        self._count += 1

    def __len__(self) -> int:
        return self._count

    def __iter__(self) -> Iterator[ZipInfo]:
        self._file.seek(0)
        return (pickle.load(self._file) for _ in range(self._count))


class Archive(ExitStack):
    def __init__(self) -> None:
        super().__init__()
        self._unsent, self._checksums = self.scratch_file(), self.scratch_file()
        self._zip: Any = self.enter_context(ZipFile(_Outlet(self._unsent), "w"))  # type: ignore[call-overload]
        self._zip.filelist = _Directory(self.scratch_file())
        self.callback(self._zip.close)  # before its directory's file is

    def scratch_file(self) -> IO[bytes]:
        return self.enter_context(tempfile.TemporaryFile())

    def add(self, name: str, pieces: Iterable[bytes], is_text: bool = False) -> None:
        member, checksum = ZipInfo(name, datetime.now().timetuple()[:6]), hashlib.sha256()
        member.compress_type = ZIP_DEFLATED if is_text else ZIP_STORED
        member.external_attr = 0o100644 << 16
        with self._zip.open(member, "w") as file:
            for piece in pieces:
                file.write(piece)
                checksum.update(piece)
        self._zip.NameToInfo.clear()
        self._checksums.write(f"{checksum.hexdigest()}  {name}\n".encode())

    def finish(self) -> None:
        self.add(CHECKSUMS, pieces_of(self._checksums), is_text=True)
        self._zip.close()

    def news(self) -> Iterator[bytes]:
        """What has been written since the last time."""
        yield from pieces_of(self._unsent)
        self._unsent.seek(0)
        self._unsent.truncate()
