"""Runs inside xterm, and reads its keys and its reports of the mouse."""

import os
import re
import sys
import tty
from pathlib import Path

from report import note_press, report

SCREEN = 1
F8 = b"\x1b[19~"
REPORT_MOUSE_EVEN_WITH_SHIFT = "\x1b[?1000h\x1b[?1006h\x1b[>1s"
CLEAR = "\x1b[H\x1b[2J"
MOUSE = re.compile(r"\x1b\[<(\d+);\d+;\d+([Mm])")

sys.stdout = Path(sys.argv[1]).open("a")  # noqa: SIM115
tty.setcbreak(sys.stdin)
os.write(SCREEN, REPORT_MOUSE_EVEN_WITH_SHIFT.encode())
report()
received = b""
while more := sys.stdin.buffer.read1():
    os.write(SCREEN, more)
    *finished, received = (received + more).split(F8)
    for text in map(bytes.decode, finished):
        for code in (int(code) for code, end in MOUSE.findall(text) if end == "M"):
            button = ("left", "middle", "right")[code & 3]
            note_press(button, 1, shift=code & 4, alt=code & 8, ctrl=code & 16)
        os.write(SCREEN, CLEAR.encode())
        report(MOUSE.sub("", text))
