"""A Tk text widget."""

import tkinter
from functools import partial

from report import note_press, report


def on_press(count, event):
    held = {"shift": event.state & 1, "ctrl": event.state & 4, "alt": event.state & 8}
    note_press(("left", "middle", "right")[event.num - 1], count, **held)
    return "break"


def hand_over(_):
    report(editor.get("1.0", "end-1c"))
    editor.delete("1.0", "end")


root = tkinter.Tk()
root.title("target")
root.attributes("-zoomed", True)
editor = tkinter.Text(root)
editor.pack(fill="both", expand=True)
editor.focus_force()
for count, sequence in enumerate(("<Button>", "<Double-Button>", "<Triple-Button>"), 1):
    editor.bind(sequence, partial(on_press, count))
editor.bind("<F8>", hand_over)
report()
root.mainloop()
