"""What every window says: one line when it is ready, and one whenever it is asked."""

import json

_presses = []


def note_press(button, count, **modifiers):
    _presses.append([button, count, sorted(name for name, held in modifiers.items() if held)])


def report(text=""):
    print(json.dumps({"text": text, "presses": _presses}), flush=True)
    _presses.clear()
