"""What tells a file's row from any other, where there is no key."""

import hashlib
from collections import Counter

from pydantic_core import to_json

from deskq_api.jobs.records import Spec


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
        digest = hashlib.sha256(to_json(work)).hexdigest()[:16]
        self._seen[digest] += 1
        return {"mark": f"{digest}{self._seen[digest]}"}
