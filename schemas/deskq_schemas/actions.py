"""The built-in tools. These models are the source of the schemas that the model is sent.

A docstring is the tool's description. Each word of it is paid for in every request.
"""

from typing import Annotated, Any, ClassVar, Literal

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field

GRID = 1000
GRID_WORDS = "0 to 1000 grid"


def _not_a_truth_value(value: Any) -> Any:
    if isinstance(value, bool):
        raise ValueError("must be a whole number")
    return value


# "412" and 412.0 pass; 0.41 and [412, 230] do not.
Whole = Annotated[int, BeforeValidator(_not_a_truth_value)]
Position = Annotated[Whole, Field(description=GRID_WORDS)]
# Servers do not enforce ranges while they generate, so ranges are clamped, not refused.
OneToTen = Annotated[
    Whole, AfterValidator(lambda n: min(max(n, 1), 10)), Field(description="1 to 10")
]
Button = Literal["left", "right", "middle"]


class Action(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    tool: ClassVar[str]

    @property
    def positions(self) -> list[tuple[int, int]]:
        return []


class AtPoint(Action):
    x: Position
    y: Position

    @property
    def positions(self) -> list[tuple[int, int]]:
        return [(self.x, self.y)]


class _BetweenPoints(Action):
    start_x: Position
    start_y: Position
    end_x: Position
    end_y: Position

    @property
    def positions(self) -> list[tuple[int, int]]:
        return [(self.start_x, self.start_y), (self.end_x, self.end_y)]


class Click(AtPoint):
    """Click at a point."""

    tool = "click"
    button: Button


class DoubleClick(AtPoint):
    """Double-click at a point."""

    tool = "double_click"


class MoveMouse(AtPoint):
    """Hover over a point."""

    tool = "move_mouse"


class TypeText(Action):
    """Type any text into the field that has the focus."""

    tool = "type_text"
    text: str


class FillField(AtPoint):
    """Make the field, select or cell at a point hold just this text. Give dates as 2028-04-17."""

    tool = "fill_field"
    text: str


class PressKeys(Action):
    """Press a shortcut, ["ctrl", "s"], or keys in turn, ["ctrl+a", "delete"]."""

    tool = "press_keys"
    keys: list[str] = Field(
        min_length=1,
        max_length=4,
        description="Any character, or ctrl shift alt win enter tab esc backspace delete insert "
        "space up down left right home end pageup pagedown f1..f12",
    )


class Scroll(AtPoint):
    """Turn the wheel at a point, by notches."""

    tool = "scroll"
    direction: Literal["up", "down", "left", "right"]
    amount: OneToTen


class Drag(_BetweenPoints):
    """Drag with the left button from start to end."""

    tool = "drag"


class Wait(Action):
    """Give the screen time to change."""

    tool = "wait"
    seconds: OneToTen


class ClickWith(AtPoint):
    """Click with keys held, or several times (3 selects a line)."""

    tool = "click_with"
    button: Button
    modifiers: list[Literal["ctrl", "shift", "alt", "win"]]
    count: Annotated[
        Whole, AfterValidator(lambda n: min(max(n, 1), 3)), Field(description="1 to 3")
    ]


class Zoom(_BetweenPoints):
    """See a rectangle enlarged. Positions still refer to the whole screenshot."""

    tool = "zoom"


class ReadClipboard(Action):
    """Get the clipboard's text."""

    tool = "read_clipboard"


class ReadText(Action):
    """Get the exact text in view."""

    tool = "read_text"


class AcceptValue(Action):
    """Keep what a field holds although it differs from what was typed."""

    tool = "accept_value"
    reason: str = Field(min_length=1)


class OpenApp(Action):
    """Start an app."""

    tool = "open_app"
    name: str


class AskUser(Action):
    """Ask the user something that only they can know or decide, and wait for the answer."""

    tool = "ask_user"
    question: str = Field(min_length=1)


class TakeOver(Action):
    """All that a person does at the desktop, until they hand it back. No model can call it."""

    tool = "takeover"


class Done(Action):
    """End the task. The summary is the user's answer. success is false if you gave up."""

    tool = "done"
    summary: str
    success: bool = True


class NoVerdict(Done):
    """Words in place of `done`, from a model that has been asked for it. No model can call it."""

    success: bool = False


# Without AskUser, which only a job that lists it is offered, and OpenApp, which needs apps.
BUILT_IN: tuple[type[Action], ...] = (
    Click,
    DoubleClick,
    MoveMouse,
    TypeText,
    PressKeys,
    Scroll,
    Drag,
    Wait,
    FillField,
    ClickWith,
    Zoom,
    ReadClipboard,
    ReadText,
    AcceptValue,
    Done,
)
