"""Opens a workbook by what it is, since an export's name is not always true to it."""

import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from zipfile import BadZipFile, ZipFile

from deskq_schemas import limits
from deskq_schemas.errors import DeskqError
from deskq_sheets.workbooks import ods, xlsx
from deskq_sheets.workbooks.sheet import Sheet

SUFFIXES = (".xlsx", ".xlsm", ".xls", ".ods")

_MOST_BYTES = 1024 * limits.MIB
_OF_XLS = b"\xd0\xcf\x11\xe0"
_DAMAGE = (BadZipFile, zlib.error, EOFError, SyntaxError, RuntimeError, StopIteration)


@contextmanager
def sheets_of(path: Path) -> Iterator[dict[str, Sheet]]:
    """The visible ones. Damage may come to light only as their rows are read."""
    try:
        with path.open("rb") as file:
            if file.read(len(_OF_XLS)) == _OF_XLS:
                from deskq_sheets.workbooks import xls  # here, as it would slow every command

                yield xls.sheets_in(path)
                return
            archive = ZipFile(file)
            if sum(part.file_size for part in archive.infolist()) > _MOST_BYTES:
                raise DeskqError("it holds more than 1 GiB once unpacked.")
            reader = ods if "content.xml" in archive.namelist() else xlsx
            yield reader.Workbook(archive).sheets()
    except (*_DAMAGE, LookupError, ValueError, ArithmeticError) as error:
        raise DeskqError(
            f"it is not a readable {path.suffix[1:].lower()} workbook ({error}). It may be "
            "damaged, have a password, or be a text file by another name. Save it anew."
        ) from None
