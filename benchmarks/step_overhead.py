"""The time from a model's reply to the next request, and how legible the screenshots are."""

import io
import subprocess
from collections import Counter
from functools import partial
from itertools import pairwise
from pathlib import Path
from statistics import median

from PIL import Image

from benchmarks.common import finish, new_fleet, report, scratch
from benchmarks.loops import through_deskq, through_plain_loop
from tests.support.display import SYSTEM_PYTHON
from tests.support.model.script import call, click, done
from tests.support.processes import until
from tests.support.release import LAST, release_at

STEPS = 40
SCRIPT = [*[click()] * STEPS, done()]


def overhead_ms(requests):
    return median(b.received_at - a.replied_at for a, b in pairwise(requests)) * 1000


def stale_screenshots(requests):
    """Those whose swatch does not show every click that was made before them."""
    return sum(
        request.screen.getpixel((15, 8))[0] != clicks for clicks, request in enumerate(requests)
    )


def share_read(image, text):
    """Of the words on the screen, as tesseract reads the screenshot at three times its size."""
    large = image.convert("L").resize((image.width * 3, image.height * 3), Image.LANCZOS)
    large.save(file := io.BytesIO(), "ppm")
    command = ["env", "OMP_THREAD_LIMIT=1", "tesseract", "stdin", "stdout", "--psm", "6"]
    read = subprocess.run(command, input=file.getvalue(), capture_output=True, check=True).stdout
    words = Counter(text.split())
    return (words & Counter(read.decode().split())).total() / words.total()


def on_a_window(display, run):
    (page := display.folder / "page").unlink(missing_ok=True)
    window = display.start(SYSTEM_PYTHON, Path(__file__).with_name("text_window.py"), page)
    until(page.exists)
    requests = run()
    window.stop()
    return requests


def report_against_the_last_release(fleet, display, worker):
    """Its workers wrote to Redis themselves. In turns, since the machine's speed drifts."""
    with scratch() as code, new_fleet(release=release_at(LAST, code)) as old:
        other = old.display(size="1920x1080")
        sides = (fleet, display, worker), (old, other, old.worker("--unattended", display=other))
        rounds = [
            [
                overhead_ms(on_a_window(d, partial(through_deskq, f, w, *SCRIPT)))
                for f, d, w in sides
            ]
            for _ in range(5)
        ]
    now, then = map(median, zip(*rounds, strict=True))
    figure = f"{now:.0f} ms against {then:.0f} ms, or {now / then:.2f}"
    report("through the API / straight to Redis", figure, "1.1", now / then <= 1.1)


def main():
    with new_fleet() as fleet:
        display = fleet.display(size="1920x1080")
        worker, page = fleet.worker("--unattended", display=display), display.folder / "page"
        on_a_new_window = partial(on_a_window, display)
        plain = on_a_new_window(lambda: through_plain_loop(fleet, display, *SCRIPT))
        hasty = on_a_new_window(
            lambda: through_plain_loop(fleet, display, *SCRIPT, options=["--no-wait"])
        )
        ours = on_a_new_window(lambda: through_deskq(fleet, worker, *SCRIPT))
        for name, requests in (("plain loop", plain), ("no-wait loop", hasty), ("deskq", ours)):
            stale = stale_screenshots(requests)
            report(name, f"{overhead_ms(requests):.0f} ms a step, {stale} of {STEPS} stale")
        ratio = overhead_ms(ours) / overhead_ms(plain)
        report("deskq / plain loop", f"{ratio:.3f}", "0.20, aim 0.12", ratio <= 0.2)
        report("stale screenshots", stale_screenshots(ours), "none", not stale_screenshots(ours))
        steps = fleet.client.steps(next(fleet.client.jobs()))
        for stage in ("action_ms", "settle_ms", "capture_ms"):
            report(f"  {stage}", f"{median(getattr(step.timings, stage) for step in steps):.0f}")
        report_against_the_last_release(fleet, display, worker)

        theirs, mine = (share_read(each[0].screen, page.read_text()) for each in (plain, ours))
        report("words read by OCR", f"{mine:.1%} against {theirs:.1%}", "as many", mine >= theirs)

        window, text = display.recorder(), ("The quick brown fox, 123 <TAG>! " * 16)[:500]
        seconds = {}
        for name, run, where in (
            ("plain", through_plain_loop, display),
            ("deskq", through_deskq, worker),
        ):
            window.forget()
            first, second = run(fleet, where, call("type_text", text=text), done())
            seconds[name] = second.received_at - first.replied_at
        figure = f"{seconds['deskq']:.2f} s against {seconds['plain']:.1f} s"
        met = seconds["deskq"] < 1.5 and window.text == text
        report("a step that types 500 characters", figure, "1.5 s, exact", met)
    finish()


if __name__ == "__main__":
    main()
