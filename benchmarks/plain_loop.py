"""The baseline: an agent loop as it is usually written, with fixed sleeps and default settings.

    python -m benchmarks.plain_loop TASK [--no-wait] [--on-cue]

It opens a new capture for each screenshot, scales it with LANCZOS, saves a default PNG, keeps
pyautogui's 0.1 s pause, types a character every 20 ms, and sleeps 0.6 s after each action.
With --on-cue it says when it has loaded, and starts at a line of input. It ends by printing
the seconds that it spent in each phase.
"""

import base64
import io
import json
import sys
import time
from collections import Counter
from contextlib import contextmanager
from pathlib import Path

import mss
import openai
from PIL import Image

sys.modules["mouseinfo"] = None  # it needs tkinter, and plays no part
import pyautogui  # noqa: E402

TOOLS = json.loads((Path(__file__).parents[1] / "tools.json").read_text())[:8]
MOST_TURNS = 60
phases = Counter()


@contextmanager
def timed(phase):
    started = time.monotonic()
    yield
    phases[phase] += time.monotonic() - started


@timed("capture")
def screen_part():
    with mss.MSS() as capture:
        shot = capture.grab(capture.monitors[1])
    image = Image.frombytes("RGB", shot.size, shot.bgra, "raw", "BGRX")
    if image.width > 1280:
        image = image.resize((1280, round(1280 * image.height / image.width)), Image.LANCZOS)
    image.save(png := io.BytesIO(), "PNG")
    url = f"data:image/png;base64,{base64.b64encode(png.getvalue()).decode()}"
    return {"type": "image_url", "image_url": {"url": url}}


@timed("action")
def perform(tool, given):
    width, height = pyautogui.size()
    if tool == "click":
        pyautogui.click(round(given["x"] * width / 1000), round(given["y"] * height / 1000))
    elif tool == "type_text":
        pyautogui.write(given["text"], interval=0.02)
    elif tool == "press_keys":
        pyautogui.hotkey(*given["keys"])
    elif tool == "wait":
        time.sleep(given["seconds"])


def main(task, waits, on_cue):
    if not waits:
        pyautogui.PAUSE = 0
    completions = openai.OpenAI().chat.completions
    if on_cue:
        print("loaded", flush=True)
        input()
    views = [[{"type": "text", "text": task}, screen_part()]]
    messages = [{"role": "system", "content": "Use the tools."}]
    for _ in range(MOST_TURNS):
        messages.append({"role": "user", "content": views[-1]})
        with timed("model"):
            completion = completions.create(
                model="scripted", messages=messages, tools=TOOLS, parallel_tool_calls=False
            )
        reply = completion.choices[0].message
        if not reply.tool_calls or reply.tool_calls[0].function.name == "done":
            return
        call = reply.tool_calls[0]
        perform(call.function.name, json.loads(call.function.arguments))
        with timed("settle"):
            time.sleep(0.6 if waits else 0)
        messages += [reply, {"role": "tool", "tool_call_id": call.id, "content": "Done"}]
        views.append([{"type": "text", "text": "Now:"}, screen_part()])
        if len(views) > 2:
            views[-3][-1] = {"type": "text", "text": "(older screenshot removed)"}


if __name__ == "__main__":
    main(sys.argv[1], waits="--no-wait" not in sys.argv, on_cue="--on-cue" in sys.argv)
    print(json.dumps(phases))
