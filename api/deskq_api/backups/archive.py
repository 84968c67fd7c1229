"""A backup's file: a tar archive. Each member has its checksum, and the last has that of all."""

import hashlib
import json
import tarfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from deskq_schemas.errors import DeskqError

RECORDS, BLOBS, MANIFEST = "redis/", "blobs/", "manifest.json"
_CHECKSUM = "comment"  # the one header that every tar program passes over in silence


class Writer:
    """Each call gives the file's next bytes."""

    def __init__(self) -> None:
        self._whole = hashlib.sha256()

    def add(self, name: str, content: bytes) -> bytes:
        member = tarfile.TarInfo(name)
        member.size, member.mode = len(content), 0o600
        member.pax_headers = {_CHECKSUM: (checksum := _checksum(name, content))}
        self._whole.update(checksum.encode())
        return member.tobuf(tarfile.PAX_FORMAT) + content + bytes(-len(content) % tarfile.BLOCKSIZE)

    def finish(self, manifest: dict[str, Any]) -> bytes:
        last = json.dumps(manifest | {"checksum": self._whole.hexdigest()}).encode()
        return self.add(MANIFEST, last) + bytes(2 * tarfile.BLOCKSIZE)


def members_of(path: Path) -> Iterator[tuple[str, bytes]]:
    """Raises at the first that is damaged, and at the end if any is missing."""
    whole, damaged = hashlib.sha256(), f"{path} is damaged, or is no backup of deskq's"
    try:
        with tarfile.open(path, "r|") as tar:
            while member := tar.next():
                content = file.read() if (file := tar.extractfile(member)) else b""
                tar.members.clear()  # type: ignore[attr-defined]
                if (checksum := _checksum(member.name, content)) != member.pax_headers.get(
                    _CHECKSUM
                ):
                    raise DeskqError(f"{damaged}: {member.name} does not match its checksum.")
                if member.name == MANIFEST and json.loads(content)["checksum"] != whole.hexdigest():
                    break
                yield member.name, content
                if member.name == MANIFEST:
                    return
                whole.update(checksum.encode())
    except tarfile.TarError as error:
        raise DeskqError(f"{damaged}: {error}.") from None
    raise DeskqError(f"{damaged}: a part of it is missing.")


def _checksum(name: str, content: bytes) -> str:
    return hashlib.sha256(name.encode() + b"\0" + content).hexdigest()
