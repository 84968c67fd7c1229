"""What earlier jobs mean for the rows of a batch that is about to be submitted."""

from collections.abc import Sequence

from deskq_api.errors import Conflict
from deskq_api.redis.database import Database
from deskq_api.redis.records import Fields
from deskq_schemas.batch import RowPreview

_CHUNK_ROWS = 1_000


async def judge_rows(database: Database, rows: Sequence[Fields], rules: Fields) -> list[RowPreview]:
    """Those that would not simply run."""
    previews = []
    known = [row | {"position": n} for n, row in enumerate(rows, 1) if row.keys() & {"key", "mark"}]
    for start in range(0, len(known), _CHUNK_ROWS):
        chunk = known[start : start + _CHUNK_ROWS]
        for found in await database.run("judge_rows", rows=chunk, rules=rules):
            number = rows[found["position"] - 1].get("row_number", found["position"])
            previews.append(RowPreview(**found, row=number))
    return previews


def refuse_repeats(previews: Sequence[RowPreview]) -> None:
    if not (repeats := [each for each in previews if each.verdict == "repeat"]):
        return
    first = repeats[0]
    more = f", and so have {len(repeats) - 1:,} more" if len(repeats) > 1 else ""
    raise Conflict(
        f"Row {first.row} {first.repetition}{more}. To run only the rows that are new, give each "
        "a key (--key). To run them all again, say so (--again)."
    )
