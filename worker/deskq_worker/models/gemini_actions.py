"""The functions of Gemini's `computer_use` on a desktop, as our actions. Its grid is ours."""

from deskq_schemas import actions, computer
from deskq_schemas.actions import Action, Whole
from deskq_worker.models.members import Arguments, Family


class _Intended(Arguments):
    intent: str | None = None


class _AtPoint(_Intended):
    x: Whole
    y: Whole

    def action(self, member: str) -> Action:
        if member == "move":
            return actions.MoveMouse(x=self.x, y=self.y)
        return computer.click(member, self.x, self.y)


class _Scroll(_AtPoint):
    direction: computer.Direction
    magnitude_in_pixels: Whole = 300

    def action(self, member: str) -> Action:
        amount = computer.notches(self.magnitude_in_pixels)
        return computer.ScrollHolding(x=self.x, y=self.y, direction=self.direction, amount=amount)


class _Drag(_Intended):
    start_x: Whole
    start_y: Whole
    end_x: Whole
    end_y: Whole

    def action(self, member: str) -> Action:
        return actions.Drag(**self.model_dump(exclude={"intent"}))


class _Type(_Intended):
    text: str
    press_enter: bool = False

    def action(self, member: str) -> Action:
        return actions.TypeText(text=self.text + "\n" * self.press_enter)


class _Key(_Intended):
    key: str

    def action(self, member: str) -> Action:
        return actions.PressKeys(keys=[self.key])


class _Hotkey(_Intended):
    keys: list[str] | str

    def action(self, member: str) -> Action:
        keys = computer.split_keys(self.keys) if isinstance(self.keys, str) else self.keys
        return actions.PressKeys(keys=keys)


class _Wait(_Intended):
    seconds: computer.Seconds = 1

    def action(self, member: str) -> Action:
        return computer.LongWait(seconds=self.seconds)


class _Screenshot(_Intended):
    def action(self, member: str) -> Action:
        return computer.Screenshot(type="screenshot")


FUNCTIONS = Family(
    {
        "click": (_AtPoint, "click"),
        "right_click": (_AtPoint, "click"),
        "middle_click": (_AtPoint, "click"),
        "double_click": (_AtPoint, "double_click"),
        "triple_click": (_AtPoint, "click_with"),
        "move": (_AtPoint, "move_mouse"),
        "scroll": (_Scroll, "scroll"),
        "drag_and_drop": (_Drag, "drag"),
        "type": (_Type, "type_text"),
        "press_key": (_Key, "press_keys"),
        "hotkey": (_Hotkey, "press_keys"),
        "wait": (_Wait, "wait"),
        "take_screenshot": (_Screenshot, None),
    },
    # Nothing stays pressed between steps, when a job may be cancelled or wait for a person.
    impossible=("mouse_down", "mouse_up", "key_down", "key_up"),
    in_pixels=False,
)
