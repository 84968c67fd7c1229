"""From a policy's actions to the desktop's gestures."""

from deskq_schemas import actions, computer
from deskq_schemas.plugin import PluginCall
from deskq_worker.agent.turn import Space
from deskq_worker.desktop.protocol import Clicking, Dragging, Gesture, Repeating, Scrolling, Typing

_DIRECTIONS = {"up": (0, -1), "down": (0, 1), "left": (-1, 0), "right": (1, 0)}


def acts(action: actions.Action) -> bool:
    """Whether doing this twice could matter."""
    return isinstance(action, PluginCall | actions.OpenApp) or bool(gesture_for(action, Space()))


def gesture_for(action: actions.Action, space: Space) -> Gesture | None:
    """None for an action that sends no input."""
    points = space.points(action)
    match action:
        case computer.ClickHolding() | actions.ClickWith():
            return Clicking(points, tuple(action.modifiers), action.button, action.count)
        case computer.ScrollHolding(direction=direction, amount=amount, modifiers=held):
            right, down = _DIRECTIONS[direction]
            return Scrolling(points, tuple(held or ()), right * amount, down * amount)
        case computer.DragHolding(modifiers=held) | computer.Drag(keys=held):
            return Dragging(points, tuple(held or ()))
        case computer.RepeatKeys(keys=keys, repeat=repeat):
            return Repeating(keys=tuple(keys), times=repeat)
        case actions.Click(button=button):
            return Clicking(points, button=button)
        case actions.DoubleClick():
            return Clicking(points, count=2)
        case actions.MoveMouse():
            return Gesture(points)
        case actions.TypeText(text=text):
            return Typing(text=text)
        case actions.FillField(text=text):
            return Typing(points, text=text)
        case actions.PressKeys(keys=keys):
            return Gesture(keys=tuple(keys))
        case actions.Scroll(direction=direction, amount=amount):
            right, down = _DIRECTIONS[direction]
            return Scrolling(points, right=right * amount, down=down * amount)
        case actions.Drag():
            return Dragging(points)
        case computer.Click(button=pressed, keys=held):
            return Clicking(points, tuple(held or ()), "middle" if pressed == "wheel" else pressed)
        case computer.DoubleClick(keys=held):
            return Clicking(points, tuple(held or ()), count=2)
        case computer.Move(keys=held):
            return Gesture(points, tuple(held or ()))
        case computer.Scroll(scroll_x=x, scroll_y=y, keys=held):
            return Scrolling(points, tuple(held or ()), computer.notches(x), computer.notches(y))
    return None
