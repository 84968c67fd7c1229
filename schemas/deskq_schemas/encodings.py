"""The one way in which a user's file becomes text: strictly, in the encoding that is stated."""

import codecs
from typing import Annotated

from pydantic import AfterValidator, Field

from deskq_schemas.errors import DeskqError

UTF_8 = "utf-8"


def codec_of(encoding: str) -> str:
    """Its usual name."""
    try:
        "".encode(encoding)  # which refuses base64 and the like too
    except (LookupError, ValueError):
        raise ValueError(f"there is no encoding named {encoding}") from None
    return codecs.lookup(encoding).name


def decoded(content: bytes, encoding: str) -> str:
    try:
        return content.decode(encoding).removeprefix("\ufeff")
    except UnicodeError as error:
        line = content.count(b"\n", 0, getattr(error, "start", 0)) + 1
        raise DeskqError(
            f"line {line} is not {encoding}. Name the file's encoding, such "
            "as --encoding cp1252 (Excel on Windows) or --encoding utf-16."
        ) from None


Encoding = Annotated[str, Field(max_length=32), AfterValidator(codec_of)]
