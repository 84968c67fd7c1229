"""What tells a file's row from any other, where there is no key."""

from collections import Counter

from pydantic_core import to_json

from deskq_api.jobs.records import Spec
from deskq_api.redis.records import digest


class Marks:
    """One for each batch. A row that is there twice has two marks."""

    def __init__(self) -> None:
        self._seen = Counter[str]()

    def next_for(self, spec: Spec) -> Spec:
        """The field to add to it, if it came from a row or a file."""
        if "row" not in spec and "row_number" not in spec:
            return {}
        # A file counts by its name, since each upload gets a new id.
        work = spec["task"], spec.get("launch"), sorted(spec.get("files", ()))
        name = digest(to_json(work).decode())[:16]
        self._seen[name] += 1
        return {"mark": f"{name}{self._seen[name]}"}
