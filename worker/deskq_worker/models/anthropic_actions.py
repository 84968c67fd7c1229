"""The members of Anthropic's computer toolset, as our actions. Positions are pixels."""

from deskq_schemas import actions, computer
from deskq_schemas.actions import Action, Whole
from deskq_worker.models.members import Arguments, Family


class _Move(Arguments):
    # The toolset lets it be left out, for "where the pointer is". That names no target to guard.
    coordinate: tuple[Whole, Whole]

    def action(self, member: str) -> Action:
        x, y = self.coordinate
        return actions.MoveMouse(x=x, y=y)


class _Click(_Move):
    text: str | None = None

    @property
    def held(self) -> list[str] | None:
        return computer.split_keys(self.text) if self.text else None

    def action(self, member: str) -> Action:
        return computer.click(member, *self.coordinate, self.held)


class _Scroll(_Click):
    scroll_direction: computer.Direction
    scroll_amount: computer.Notches

    def action(self, member: str) -> Action:
        (x, y), way, amount = self.coordinate, self.scroll_direction, self.scroll_amount
        return computer.ScrollHolding(x=x, y=y, direction=way, amount=amount, modifiers=self.held)


class _Drag(_Click):
    start_coordinate: tuple[Whole, Whole]

    def action(self, member: str) -> Action:
        (x, y), (end_x, end_y) = self.start_coordinate, self.coordinate
        return computer.DragHolding(
            start_x=x, start_y=y, end_x=end_x, end_y=end_y, modifiers=self.held
        )


class _Type(Arguments):
    text: str

    def action(self, member: str) -> Action:
        return actions.TypeText(text=self.text)


class _Key(_Type):
    repeat: computer.Repeats | None = None

    def action(self, member: str) -> Action:
        keys = computer.split_keys(self.text)
        if self.repeat and self.repeat > 1:
            return computer.RepeatKeys(keys=keys, repeat=self.repeat)
        return actions.PressKeys(keys=keys)


class _Wait(Arguments):
    duration: computer.Seconds

    def action(self, member: str) -> Action:
        return computer.LongWait(seconds=self.duration)


class _Zoom(Arguments):
    region: tuple[Whole, Whole, Whole, Whole]

    def action(self, member: str) -> Action:
        left, top, right, bottom = self.region
        return actions.Zoom(start_x=left, start_y=top, end_x=right, end_y=bottom)


class _Screenshot(Arguments):
    def action(self, member: str) -> Action:
        return computer.Screenshot(type="screenshot")


TOOLSET = Family(
    {
        "left_click": (_Click, "click"),
        "right_click": (_Click, "click"),
        "middle_click": (_Click, "click"),
        "double_click": (_Click, "double_click"),
        "triple_click": (_Click, "click_with"),
        "mouse_move": (_Move, "move_mouse"),
        "scroll": (_Scroll, "scroll"),
        "left_click_drag": (_Drag, "drag"),
        "type": (_Type, "type_text"),
        "key": (_Key, "press_keys"),
        "wait": (_Wait, "wait"),
        "zoom": (_Zoom, "zoom"),
        "screenshot": (_Screenshot, None),
    },
    impossible=("left_mouse_down", "left_mouse_up", "hold_key", "cursor_position"),
    in_pixels=True,
)
