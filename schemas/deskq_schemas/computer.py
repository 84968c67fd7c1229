"""The actions of the Responses computer tool. Positions are pixels of the screenshot.

Each `tool` is the built-in tool that does the same, so that steps read alike in every dialect.
"""

from typing import Annotated, Literal

from pydantic import ConfigDict, Field, TypeAdapter

from deskq_schemas.actions import Action, AtPoint, PressKeys, TypeText, Wait

TOOL = "computer"
STANDS_IN_FOR = (
    *("click", "double_click", "click_with", "move_mouse", "scroll", "drag"),
    *("type_text", "press_keys", "wait"),
)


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
BATCH = ACTIONS  # its released name
