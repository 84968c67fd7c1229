"""A window full of small text, drawn anew on each click. A swatch shows how many it has had."""

import random
import sys
import tkinter as tk
from pathlib import Path

VOCABULARY = """invoice total amount customer address payment balance number account report
delivery October pending approved warehouse quantity 10482 3957 7261 00420 reference shipping"""

root = tk.Tk()
width, height = root.winfo_screenwidth(), root.winfo_screenheight()
root.geometry(f"{width}x{height}+0+0")
canvas = tk.Canvas(root, background="white", highlightthickness=0)
canvas.pack(fill="both", expand=True)
clicks = 0


def draw():
    words = random.Random(clicks)
    lines = [" ".join(words.choices(VOCABULARY.split(), k=28)) for _ in range((height - 60) // 20)]
    canvas.delete("all")
    for row, line in enumerate(lines):
        canvas.create_text(8, 50 + row * 20, text=line, anchor="w", font=("DejaVu Sans", -13))
    canvas.create_rectangle(0, 0, 60, 30, width=0, fill=f"#{clicks % 256:02x}0000")
    return lines


def on_click(_):
    global clicks
    clicks += 1
    draw()


root.bind("<Button-1>", on_click)
root.wait_visibility()
first_page = draw()
root.update()
Path(sys.argv[1]).write_text("\n".join(first_page))
root.mainloop()
