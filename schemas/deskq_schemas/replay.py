"""Replay, as a job, a batch and a recipe report it."""

from typing import Literal

from deskq_schemas.base import Record, Timestamp

ID_PREFIX = "recipe_"
ANY_SCREEN = "any"

ReplayMode = Literal["checked", "full"]


class Miss(Record):
    """The screen was not the recipe's, so the model took over."""

    step: int
    """Of the recipe. One past its last stands for the screen at the end."""
    reason: str | None = None
    """What was not as expected, where elements can be read."""
    region: tuple[int, int, int, int] = (0, 0, 0, 0)
    """Or else the largest that differed: left, top, right and bottom, in the screen's pixels."""
    rows: int = 1


class ReplayReport(Record):
    recipe: str | None = None
    is_learned: bool = False
    """Whether that recipe is ready."""
    steps: list[str] = []
    """In words, once a person has taught them."""
    replayed_steps: int = 0
    model_steps: int = 0
    misses: list[Miss] = []
    requests_saved: float = 0
    """Against the average of the rows that the model did alone."""
    cost_saved: float | None = None
    problem: str | None = None
    """Why nothing can be learned, or why less is replayed than might be."""


class RecipeSummary(Record):
    """What a worker says of a recipe that it stores."""

    rows: int
    """How many it was learned from."""
    ready: bool
    steps: list[str]
    problem: str | None = None


class Recipe(RecipeSummary):
    id: str
    template: str
    screen: str
    """The size that it is bound to, or "any" if it goes by elements."""
    version: int
    used_at: Timestamp
