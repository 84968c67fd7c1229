"""The names of keys, as models write them."""

import re
from collections.abc import Iterable, Sequence

from deskq_worker.desktop.protocol import Impossible

MODIFIERS = ("ctrl", "alt", "shift", "win")
HELD_KEYS = (*MODIFIERS, *(f"{modifier}right" for modifier in MODIFIERS))
ENTER_KEYS = ("enter", "numenter")
KEYS_IN_TEXT = {"\n": "enter", "\t": "tab"}

# Our name, which is also pyautogui's, and X11's.
X11_NAMES = {
    "ctrl": "Control_L",
    "alt": "Alt_L",
    "shift": "Shift_L",
    "win": "Super_L",
    "ctrlright": "Control_R",
    "altright": "Alt_R",
    "shiftright": "Shift_R",
    "winright": "Super_R",
    "enter": "Return",
    "numenter": "KP_Enter",
    "add": "KP_Add",
    "subtract": "KP_Subtract",
    "multiply": "KP_Multiply",
    "divide": "KP_Divide",
    "tab": "Tab",
    "esc": "Escape",
    "backspace": "BackSpace",
    "delete": "Delete",
    "insert": "Insert",
    "space": "space",
    "up": "Up",
    "down": "Down",
    "left": "Left",
    "right": "Right",
    "home": "Home",
    "end": "End",
    "pageup": "Prior",
    "pagedown": "Next",
    "capslock": "Caps_Lock",
    "numlock": "Num_Lock",
    "scrolllock": "Scroll_Lock",
    "printscreen": "Print",
    "pause": "Pause",
    "apps": "Menu",
    **{f"f{number}": f"F{number}" for number in range(1, 25)},
}

# X11's names, browsers' and everyday ones.
_SYMBOLS = {
    "+": "plus",
    "-": "minus dash hyphen",
    "=": "equal equals",
    ",": "comma",
    ".": "period dot",
    "/": "slash",
    "\\": "backslash",
    ";": "semicolon",
    ":": "colon",
    "'": "apostrophe quote",
    '"': "quotedbl",
    "`": "grave backquote backtick",
    "~": "asciitilde tilde",
    "^": "asciicircum caret",
    "[": "bracketleft",
    "]": "bracketright",
    "{": "braceleft",
    "}": "braceright",
    "(": "parenleft",
    ")": "parenright",
    "<": "less",
    ">": "greater",
    "!": "exclam",
    "?": "question",
    "@": "at",
    "#": "numbersign hash",
    "$": "dollar",
    "%": "percent",
    "&": "ampersand",
    "*": "asterisk",
    "_": "underscore",
    "|": "bar pipe",
}
_SYNONYMS = {
    "ctrl": "control",
    "alt": "option",
    "win": "super meta windows",
    "delete": "del",
    "insert": "ins",
    "space": "spacebar",
    "pageup": "pgup",
    "pagedown": "pgdn pgdown",
    "printscreen": "prtsc prtscr prtscn prntscrn",
    "pause": "break",
    "apps": "contextmenu",
    "numenter": "numpadenter",
}
_ALIASES = {
    **{name.lower().replace("_", ""): ours for ours, name in X11_NAMES.items()},
    **{name: ours for ours, names in (_SYMBOLS | _SYNONYMS).items() for name in names.split()},
    **{f"arrow{way}": way for way in ("up", "down", "left", "right")},
    " ": "space",
    **KEYS_IN_TEXT,
}
# As in "ctrl j". But "shift left" is also the name of one key.
_SPACED_CHORD = re.compile(
    r"^((ctrl|control|alt|option|shift|win|super|meta|cmd|command) ){1,3}"
    r"(?!(left|right)$)(?=[^+ ])",
    re.IGNORECASE,
)
_LETTER_OR_DIGIT = re.compile(r"key([a-z])|(?:digit|kp|num|numpad)(\d)")

_AMBIGUOUS = (
    "it is unclear which keys are to be held for which. "
    'Give each shortcut as one item, as in ["ctrl+a", "backspace"]'
)


def shortcut(names: Iterable[str], command_key: str) -> list[str]:
    """Keys to hold together, modifiers first. "cmd" means `command_key`, which copies with C."""
    keys = [_key(part, command_key) for name in names for part in _parts(name)]
    return sorted(dict.fromkeys(keys), key=lambda key: key not in HELD_KEYS)


def shortcuts(names: Sequence[str], command_key: str) -> list[list[str]]:
    """What a list of keys asks to be pressed, in turn. Anything with two readings is refused."""
    items = [shortcut([name], command_key) for name in names]
    if any(sum(key not in HELD_KEYS for key in item) > 1 for item in items):
        raise Impossible(_AMBIGUOUS)
    held = [key for item in items if item[-1] in HELD_KEYS for key in item]
    tapped = [item for item in items if item[-1] not in HELD_KEYS]
    if not held:
        return tapped
    if len(tapped) < 2:
        return [shortcut(names, command_key)]
    if items[-len(tapped) :] != [tapped[0]] * len(tapped):
        raise Impossible(_AMBIGUOUS)
    return [shortcut(names, command_key)] * len(tapped)  # as in shift, left, left


def _parts(name: str) -> list[str]:
    name = _SPACED_CHORD.sub(lambda held: "+".join(held[0].split()) + "+", name)
    is_compound = len(name) > 2 and "+" in name[1:-1]
    return name.replace("++", "+plus").split("+") if is_compound else [name]


def _key(name: str, command_key: str) -> str:
    aliases = _ALIASES | {"cmd": command_key, "command": command_key}
    key = name.lower()
    if len(key) > 1:
        key = re.sub(r"[ _-]", "", key) or key.strip()
    key = aliases.get(key, key)
    if key in X11_NAMES or (len(key) == 1 and key.isprintable()):
        return key
    if plain := _LETTER_OR_DIGIT.fullmatch(key):
        return plain[1] or plain[2]
    for side in ("left", "right", "l", "r"):
        for rest in (key.removeprefix(side), key.removesuffix(side)):
            if (modifier := aliases.get(rest, rest)) in MODIFIERS:
                return modifier if side.startswith("l") else f"{modifier}right"
    raise Impossible(f"there is no key named {name!r}")
