"""The live view of a real browser, from a viewer's socket on loopback."""

import threading
import time
from statistics import median

from PIL import ImageStat

from benchmarks.common import finish, new_fleet, report
from tests.support.viewer import Viewer
from tests.support.web import Site

KEYS = 40
SCROLLING_SECONDS = 8
# Each key swaps the corner's colour, so that its echo can be told from any other change.
PAGE = """<div id=corner
style="position: fixed; inset: 0 0 auto auto; padding: 100px; background: black"></div>
<script>let keys = 0; onkeydown = () => corner.style.background = ++keys % 2 ? "white" : "black";
for (let n = 0; n < 5000; n++) document.write(`<p>Line ${n} of a long ledger.`)</script>"""


def is_lit(frame):
    return ImageStat.Stat(frame.crop((1120, 150, 1200, 200)).convert("L")).mean[0] > 128


def echo_seconds(viewer, number):
    time.sleep(0.1 + number % 7 / 100)  # in no rhythm with the frames
    started = time.monotonic()
    viewer.send(text="a")
    while is_lit(viewer.frame()) != bool(number % 2):
        pass
    return time.monotonic() - started


def frames_a_second(viewer):
    ends_at, frames = time.monotonic() + SCROLLING_SECONDS, 0

    def scroll():
        while time.monotonic() < ends_at + 1:
            viewer.send(x=0.4, y=0.6, scroll_down=1)
            time.sleep(0.04)

    (scrolling := threading.Thread(target=scroll)).start()
    while time.monotonic() < ends_at:
        frames += bool(viewer.frame().load())
    scrolling.join()
    return frames / SCROLLING_SECONDS


def main():
    with new_fleet() as fleet:
        site, worker = fleet.own(Site({"/": PAGE})), fleet.worker(DESKQ_SPARE_DESKTOP=0)
        job = fleet.client.submit("Look", launch=[site.url], by_person=True, pool=worker.name)
        control = fleet.client.take_over(fleet.client.wait(job)).control
        viewer = fleet.own(Viewer(fleet.url, job, control=control))
        viewer.send()
        echo = median(echo_seconds(viewer, number) for number in range(1, KEYS + 1))
        report("from a key to its echo, median", f"{echo * 1000:.0f} ms", "150 ms", echo <= 0.15)
        rate = frames_a_second(viewer)
        report("frames a second while scrolling", f"{rate:.1f}", "10", rate >= 10)
        fleet.client.cancel(job)
    finish()


if __name__ == "__main__":
    main()
