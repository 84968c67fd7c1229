"""The actions of the providers' computer tools, where a built-in one does not say the same.

Each `tool` is the built-in tool that does the same, so that steps read alike in every dialect.
"""

import math
import re
from typing import Annotated, Literal

from pydantic import BeforeValidator, ConfigDict, Field, TypeAdapter

from deskq_schemas import actions
from deskq_schemas.actions import Action, AtPoint, PressKeys, TypeText, Wait, Whole

TOOL = "computer"
STANDS_IN_FOR = (
    *("click", "double_click", "click_with", "move_mouse", "scroll", "drag"),
    *("type_text", "press_keys", "wait"),
)

_PIXELS_PER_NOTCH = 100
_MOST_NOTCHES = 50

Direction = Literal["up", "down", "left", "right"]
Notches = Annotated[Whole, Field(ge=0, le=_MOST_NOTCHES)]
Repeats = Annotated[Whole, Field(ge=1, le=100)]
Seconds = Annotated[
    Whole,
    BeforeValidator(lambda n: math.ceil(n) if isinstance(n, float) and math.isfinite(n) else n),
    Field(ge=0, le=300),
]


class ClickHolding(AtPoint):
    tool = "click_with"
    button: actions.Button
    modifiers: list[str]
    count: int


class ScrollHolding(actions.Scroll):
    amount: Notches
    modifiers: list[str] | None = None


class DragHolding(actions.Drag):
    modifiers: list[str] | None = None


class RepeatKeys(PressKeys):
    repeat: Repeats


class LongWait(Wait):
    seconds: Seconds


def click(name: str, x: int, y: int, held: list[str] | None = None) -> Action:
    """The plainest action for a name such as `right_click` or `triple_click`."""
    buttons: dict[str, actions.Button] = {"right_click": "right", "middle_click": "middle"}
    button, count = buttons.get(name, "left"), {"double_click": 2, "triple_click": 3}.get(name, 1)
    if held or count == 3:
        return ClickHolding(x=x, y=y, button=button, modifiers=held or [], count=count)
    return actions.DoubleClick(x=x, y=y) if count == 2 else actions.Click(x=x, y=y, button=button)


def split_keys(shortcut: str) -> list[str]:
    """Of "ctrl+s", and of "ctrl++", whose last key is the plus."""
    return re.split(r"(?<=[^+])\+(?=.)", shortcut)


def notches(pixels: int) -> int:
    """Any distance turns the wheel by one at least."""
    count = min(max(round(abs(pixels) / _PIXELS_PER_NOTCH), 1), _MOST_NOTCHES) if pixels else 0
    return count if pixels > 0 else -count


# From here on, the Responses computer tool's, as it writes them. Positions are pixels.


class _Typed(Action):
    model_config = ConfigDict(extra="ignore")  # the provider adds fields as it goes


class _Mouse(_Typed):
    keys: list[str] | None = None


class Click(_Mouse, AtPoint):
    tool = "click"
    type: Literal["click"]
    button: Literal["left", "right", "wheel", "back", "forward"] = "left"


class DoubleClick(_Mouse, AtPoint):
    tool = "double_click"
    type: Literal["double_click"]


class Move(_Mouse, AtPoint):
    tool = "move_mouse"
    type: Literal["move"]


class Scroll(_Mouse, AtPoint):
    tool = "scroll"
    type: Literal["scroll"]
    scroll_x: int = 0
    scroll_y: int = 0


class Drag(_Mouse):
    tool = "drag"
    type: Literal["drag"]
    path: list[AtPoint] = Field(min_length=2, max_length=1_000)

    @property
    def positions(self) -> list[tuple[int, int]]:
        return [(point.x, point.y) for point in self.path]


class Keypress(_Typed, PressKeys):
    type: Literal["keypress"]


class Type(_Typed, TypeText):
    type: Literal["type"]


class Pause(_Typed, Wait):
    type: Literal["wait"]
    seconds: int = Field(1, ge=1, le=10)


class Screenshot(_Typed):
    tool = "screenshot"
    type: Literal["screenshot"]


_Any = Click | DoubleClick | Move | Scroll | Drag | Keypress | Type | Pause | Screenshot
ACTIONS: TypeAdapter[list[_Any]] = TypeAdapter(
    Annotated[
        list[Annotated[_Any, Field(discriminator="type")]], Field(min_length=1, max_length=50)
    ]
)
"""Those of one call."""
