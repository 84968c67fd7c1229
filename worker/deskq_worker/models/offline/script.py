"""Reads a task that is written as literal steps."""

import re
from dataclasses import dataclass

GRAMMAR = (
    'click "Save" (or double-click, right-click; the first "Save", the last "Save"), '
    'type "text", press ctrl+s, scroll down 3, wait 2, wait for "Saved", read the screen'
)

_QUOTED = r'(?:"(?P<text>(?:[^"\\]|\\.)*)"|“(?P<curly>[^”]*)”)'
_FORMS = [
    rf"(?P<verb>(?:double[- ]|right[- ])?click)(?: on)?(?: the (?P<word>first|last))? {_QUOTED}",
    rf"(?P<verb>type|wait for) {_QUOTED}",
    r"(?P<verb>press) (?P<word>(?:\w+ ?\+ ?)*(?:\w+|\S))",
    r"(?P<verb>scroll) (?P<word>up|down|left|right)(?: (?P<number>\d+))?",
    r"(?P<verb>wait)(?: (?P<number>\d+)(?: ?s| seconds?)?)?",
    r"(?P<verb>read) the screen",
]
_END = r"(?= *(?:$|[\r\n;,.]|then\b|and\b))"
_STEPS = [re.compile(form + _END, re.IGNORECASE | re.DOTALL) for form in _FORMS]
_BETWEEN = re.compile(r"(?:[\s;,.]|then\b|and\b|[-*] |\d+[.)] )*", re.IGNORECASE)
_ESCAPES = {"n": "\n", "t": "\t", '"': '"', "\\": "\\"}


@dataclass(frozen=True)
class Instruction:
    source: str
    verb: str
    text: str
    word: str
    number: int | None


def parse(task: str) -> list[Instruction]:
    """All of the steps, or a `ValueError` for the first that cannot be followed."""
    steps: list[Instruction] = []
    rest = task
    while rest := _BETWEEN.sub("", rest, count=1):
        found = next(filter(None, (step.match(rest) for step in _STEPS)), None)
        if found is None:
            raise ValueError(
                f"Cannot follow step {len(steps) + 1}: {rest.splitlines()[0][:80]!r}. The offline "
                f"dialect is no AI and knows only these steps: {GRAMMAR}. For tasks in plain "
                "language, set DESKQ_MODEL."
            )
        parts = found.groupdict()
        text = re.sub(r"\\(.)", lambda m: _ESCAPES.get(m[1], m[0]), parts.get("text") or "")
        step = Instruction(
            source=found[0],
            verb=parts["verb"].lower().replace(" click", "-click"),
            text=text or parts.get("curly") or "",
            word=(parts.get("word") or "").lower().replace(" ", ""),
            number=int(parts["number"]) if parts.get("number") else None,
        )
        steps.append(step)
        rest = rest[found.end() :]
    return steps
