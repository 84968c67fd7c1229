"""What must be true for a job to count as done. The model's word is no proof."""

from collections.abc import Sequence
from typing import Self

from pydantic import BaseModel, model_validator

from deskq_schemas.base import Prose, Record, RelativePath, Request


class _Expectation(BaseModel):
    file: RelativePath | None = None
    contains: Prose | None = None
    text: Prose | None = None
    screen: Prose | None = None


class ExpectationRequest(_Expectation, Request):
    @model_validator(mode="after")
    def _is_of_one_kind(self) -> Self:
        kinds = sum(map(bool, (self.file, self.text, self.screen)))
        if kinds != 1 or (self.contains and not self.file):
            raise ValueError("needs one of file (with contains, if you like), text or screen")
        return self


class Check(_Expectation, Record):
    """An expectation, with how it last came out."""

    passed: bool
    detail: str


def are_proof(checks: Sequence[Check]) -> bool:
    """A `screen` check is only a model's word again."""
    return all(each.passed for each in checks) and any(each.text or each.file for each in checks)
