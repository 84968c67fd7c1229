"""Which inputs may send a form or save a file."""

import re
from collections.abc import Sequence
from enum import IntEnum

from deskq_schemas.errors import DeskqError
from deskq_worker.desktop.elements import Element
from deskq_worker.desktop.systems.keys import ENTER_KEYS, HELD_KEYS


class Refused(DeskqError):
    """No form was sent, because it must not be."""


class Sends(IntEnum):
    NO = 0
    MAYBE = 1
    """What cannot be told is checked as if it did."""
    YES = 2


_PRESSED = "button", "link", "menuitem"
_ONLY_SET = "sheet", "checkbox", "radio", "option", "label", "tab", "scrollbar"
_MOVING = "left", "right", "up", "down", "home", "end", "pageup", "pagedown", "tab"
_HARMLESS_WITH_CTRL = (*"acvxzylft0+-=/", *_MOVING, "backspace", "delete", "insert")
_LIST_REACH = 400


def by_click(target: Element | None) -> Sends:
    if target is None or ("opens" in target.states and not target.is_field):
        return Sends.MAYBE
    if target.is_field or target.role in _ONLY_SET:
        return Sends.NO
    return Sends.YES if target.role in _PRESSED or "clickable" in target.states else Sends.MAYBE


def by_keys(keys: Sequence[str], focus: Element | None) -> Sends:
    """`keys` are one shortcut, with its modifiers first."""
    key, held = keys[-1], {each.removesuffix("right") for each in keys[:-1]} - {"shift"}
    if key in ENTER_KEYS:
        return _by_enter(focus, bool(held))
    if key in HELD_KEYS or (held == {"ctrl"} and key in _HARMLESS_WITH_CTRL):
        return Sends.NO
    if held:
        return Sends.YES if (held, key) == ({"ctrl"}, "s") else Sends.MAYBE
    if key == "space":
        return by_click(focus)
    return Sends.MAYBE if re.fullmatch(r"f\d+", key) and key != "f2" else Sends.NO


def _by_enter(focus: Element | None, is_shortcut: bool) -> Sends:
    if focus is None or focus.role in ("other", "canvas", "option"):
        return Sends.MAYBE
    if focus.role in ("cell", "sheet") or (focus.role == "select" and "open" in focus.states):
        return Sends.NO
    # It is a new line or a suggestion, except in a chat.
    is_for_field = focus.states & {"multiline", "open"} and not is_shortcut
    return Sends.MAYBE if is_for_field or focus.role in ("menu", "select") else Sends.YES


def is_suggestion(target: Element, field: Element, typed: str) -> bool:
    """Many lists do not say that they are one. Their items hang below the field, and repeat it."""
    if target.role not in ("other", "menuitem") or len(typed) < 2:
        return target.role == "option"
    (left, top, right, _), (field_left, _, field_right, field_bottom) = target.box, field.box
    is_below = left < field_right and field_left < right and -8 < top - field_bottom < _LIST_REACH
    return is_below and bool(re.search(rf"(?<!\w){re.escape(typed)}", target.label, re.IGNORECASE))
