"""The names of keys, as models write them."""

from collections.abc import Iterable

from deskq_worker.desktop.protocol import Impossible

MODIFIERS = ("ctrl", "alt", "shift", "win")

# Our name, which is also pyautogui's, and X11's.
X11_NAMES = {
    "ctrl": "Control_L",
    "alt": "Alt_L",
    "shift": "Shift_L",
    "win": "Super_L",
    "enter": "Return",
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
    "printscreen": "Print",
    "pause": "Pause",
    "apps": "Menu",
    **{f"f{number}": f"F{number}" for number in range(1, 25)},
}

_ALIASES = {
    **{name.lower().replace("_", ""): ours for ours, name in X11_NAMES.items()},
    **{f"arrow{way}": way for way in ("up", "down", "left", "right")},
    **dict.fromkeys(("super", "meta", "windows"), "win"),
    "control": "ctrl",
    "option": "alt",
    "del": "delete",
    "ins": "insert",
    "spacebar": "space",
    "pgup": "pageup",
    "pgdn": "pagedown",
    "prtsc": "printscreen",
    "contextmenu": "apps",
    "plus": "+",
    "minus": "-",
    "equal": "=",
    "equals": "=",
    "comma": ",",
    "period": ".",
    "slash": "/",
    "backslash": "\\",
    "semicolon": ";",
    "quote": "'",
    "grave": "`",
    "bracketleft": "[",
    "bracketright": "]",
    " ": "space",
    "\n": "enter",
    "\t": "tab",
}


def shortcut(names: Iterable[str], command_key: str) -> list[str]:
    """Known keys, modifiers first. "cmd" means `command_key`: the one that copies with C."""
    aliases = _ALIASES | {"cmd": command_key, "command": command_key}
    keys = []
    for name in names:
        if len(name) > 2 and "+" in name[1:-1]:  # "ctrl+s" as one name
            keys += shortcut(name.replace("++", "+plus").split("+"), command_key)
            continue
        key = name.lower()
        if len(key) > 1:
            key = "".join(letter for letter in key if letter not in " _-")
        key = aliases.get(key, key)
        if key not in X11_NAMES and not (len(key) == 1 and key.isprintable()):
            raise Impossible(f"there is no key named {name!r}")
        keys.append(key)
    return sorted(dict.fromkeys(keys), key=lambda key: key not in MODIFIERS)
