"""A full-screen Tk window that logs what it receives, as JSON lines. Run by the system's Python.

    recorder.py LOG [SCENE...]

Every input repaints it, unless the scene is `inert`. The other scenes are the functions below.
"""

import json
import os
import random
import sys
import time
import tkinter as tk

log = os.open(sys.argv[1], os.O_WRONLY | os.O_APPEND | os.O_CREAT)
scenes = sys.argv[2:]
root = tk.Tk()
width, height = root.winfo_screenwidth(), root.winfo_screenheight()
root.geometry(f"{width}x{height}+0+0")
root.attributes("-fullscreen", True)
canvas = tk.Canvas(root, background="white", highlightthickness=0)
canvas.pack(fill="both", expand=True)
band = canvas.create_rectangle(0, height * 0.8, width, height, fill="black", width=0)
inputs = 0
on_click = []


def record(kind, **facts):
    os.write(log, json.dumps({"kind": kind, "time": time.time(), **facts}).encode() + b"\n")


def repaint():
    global inputs
    inputs += 1
    if "inert" not in scenes:
        canvas.itemconfig(band, fill=f"#{inputs * 67 % 256:02x}{inputs % 256:02x}80")


def pointer(kind):
    def handle(event):
        record(kind, x=event.x_root, y=event.y_root, button=event.num, state=event.state)
        if kind == "press":
            repaint()
            for react in on_click:
                react(event)

    return handle


def key(kind):
    def handle(event):
        record(kind, keysym=event.keysym, text=event.char, state=event.state)
        if kind == "key":
            repaint()

    return handle


def every(milliseconds, change):
    def tick(count=0):
        change(count)
        root.after(milliseconds, tick, count + 1)

    tick()


def caret():
    line = canvas.create_rectangle(600, 300, 602, 320, width=0)
    every(500, lambda n: canvas.itemconfig(line, fill="black" if n % 2 else "white"))


def clock():
    text = canvas.create_text(width - 80, 20, font=("DejaVu Sans", 14))
    every(1000, lambda n: canvas.itemconfig(text, text=f"12:{n // 60:02}:{n % 60:02}"))


def spinner():
    arc = canvas.create_arc(180, 180, 220, 220, extent=90, style="arc", width=4)
    every(60, lambda n: canvas.itemconfig(arc, start=n * 30 % 360))


def video():
    left, top = width // 2 + 60, 80
    cells = [
        canvas.create_rectangle(x, y, x + 60, y + 60, width=0)
        for x in range(left, left + 480, 60)
        for y in range(top, top + 360, 60)
    ]
    every(40, lambda n: [canvas.itemconfig(cell, fill=_noise()) for cell in cells])


def _noise():
    return f"#{random.getrandbits(24):06x}"


def paint_on_request():
    """Draws each rectangle that is appended to LOG.paint, as `left top right bottom colour`."""
    requests = os.fdopen(os.open(sys.argv[1] + ".paint", os.O_RDONLY | os.O_CREAT))

    def poll(_):
        for line in requests.readlines():
            *box, colour = line.split()
            canvas.create_rectangle(*box, fill=colour, width=0)
            root.update_idletasks()
            root.winfo_pointerx()  # a round trip, after which the server has drawn it
            record("painted")

    every(20, poll)


for name in scenes:
    if name != "inert":
        globals()[name]()
root.bind("<ButtonPress>", pointer("press"))
root.bind("<ButtonRelease>", pointer("release"))
root.bind("<Motion>", pointer("move"))
root.bind("<KeyPress>", key("key"))
root.bind("<KeyRelease>", key("key_up"))
root.wait_visibility()
root.focus_force()
root.update()
record("ready")
root.mainloop()
