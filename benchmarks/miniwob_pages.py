"""MiniWoB++ pages, solved in Chromium through the API, Redis, a worker and its virtual desktop.

By itself this measures the input path. A scripted policy stands in for the model: it reads
the DOM and answers with tool calls, which are the only input that a page gets. An episode passes
if its job completes and the page's own raw reward is 1.

With --model, the model of your environment's settings plays instead, from screenshots alone.

    python -m benchmarks.miniwob_pages [--model] [--episodes N] [KIND ...]
"""

import argparse
import json
import sys
import tempfile
import threading
from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from importlib.metadata import distribution
from pathlib import Path

from benchmarks.miniwob_model import measure_model
from benchmarks.miniwob_policies import POLICIES, Page, play
from tests.support.fleet import Fleet
from tests.support.model.script import call
from tests.support.processes import until

# Appended to each page. Apart from the seed and the time limit, it only reads.
REPORTER = b"""<script>
Math.seedrandom(core.QueryString.seed);
core.EPISODE_MAX_TIME = 600000;
addEventListener("load", async () => {
  const describe = (element) => {
    const box = element.getBoundingClientRect(), frame = (outerWidth - innerWidth) / 2;
    return {
      tag: element.localName, id: element.id, text: element.textContent.trim(),
      left: screenX + frame + box.left, top: screenY + outerHeight - innerHeight - frame + box.top,
      width: box.width, height: box.height, above: element.scrollTop,
      below: element.scrollHeight - element.clientHeight - element.scrollTop,
    };
  };
  for (;;) {
    const report = {
      screen: [screen.width, screen.height],
      reward: WOB_DONE_GLOBAL ? WOB_RAW_REWARD_GLOBAL : null,
      elements: [...document.querySelectorAll("#wrap *, #sync-task-cover")].map(describe),
    };
    await fetch(location.href, {method: "POST", body: JSON.stringify(report)});
    await new Promise((resume) => setTimeout(resume, 40));
  }
});
</script>"""


class PageServer(ThreadingHTTPServer):
    def __init__(self):
        html = distribution("miniwob").locate_file("miniwob/html")  # importing it loads Selenium
        super().__init__(("127.0.0.1", 0), partial(_Handler, directory=html))
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.reports = defaultdict(list)
        """By the page's path and query."""
        threading.Thread(target=self.serve_forever, args=(0.05,), daemon=True).start()

    def path_of(self, kind, seed):
        return f"/miniwob/{kind}.html?seed={seed}"

    def fresh_report(self, path):
        """One that was made after this call. The next to arrive may be on its way already."""
        reports = self.reports[path]
        wanted = len(reports) + 2
        until(lambda: len(reports) >= wanted, 20, lambda: "the page does not report")
        return reports[-1]

    def stop(self):
        self.shutdown()
        self.server_close()


class _Handler(SimpleHTTPRequestHandler):
    def handle(self):
        with suppress(ConnectionError):  # the browser is closed when its job ends
            super().handle()

    def do_GET(self):
        file = Path(self.translate_path(self.path))
        if file.suffix == ".html" and file.is_file():
            self._send(file.read_bytes() + REPORTER)
        else:
            super().do_GET()

    def do_POST(self):
        if body := self.rfile.read(int(self.headers.get("Content-Length", 0))):
            self.server.reports[self.path].append(json.loads(body))
            self._send(b"")

    def _send(self, body):
        self.send_response(200)
        self.send_header("Content-Type", "text/html; charset=utf-8")
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


class Player:
    """The scripted model's reply: the policy's next call, or its last one if that was skipped."""

    def __init__(self, calls):
        self._calls, self._last = calls, None

    def __call__(self, request):
        if not (request.results and request.results[-1].startswith("Skipped")):
            try:
                self._last = next(self._calls, call("done", summary="Played.", success=True))
            except (AssertionError, LookupError) as surprise:
                self._last = call("done", summary=repr(surprise), success=False)
        return self._last


@dataclass
class Episode:
    passed: bool
    steps: int
    skips: int


def run_episode(worker, server, kind, seed):
    path = server.path_of(kind, seed)
    page = Page(partial(server.fresh_report, path))
    player = Player(play(POLICIES[kind], page))
    run = worker.run(player, launch=[server.url + path], max_steps=30, timeout_seconds=120)
    passed = run.ending == "completed" and page.reward == 1
    if not passed:
        lines = [f"{kind}, seed {seed}: reward {page.reward}, {run.job.error or run.ending}"]
        lines += [f"  {step.tool} {step.arguments}: {step.result}" for step in run.steps]
        print(*lines, sep="\n", file=sys.stderr)
    skips = run.outcomes.count("skipped")
    return Episode(passed, len(run.steps) - skips, skips)


def print_row(kind, passed, steps, skips):
    print(f"{kind:<18}{passed:>7}{steps:>7}{skips:>7}", flush=True)


def print_totals(label, episodes):
    passed = f"{sum(each.passed for each in episodes)}/{len(episodes)}"
    steps, skips = sum(each.steps for each in episodes), sum(each.skips for each in episodes)
    print_row(label, passed, steps, skips)


def measure_input_path(fleet, server, kinds, seeds):
    worker, everything = fleet.worker(), []
    print_row("kind", "passed", "steps", "skips")
    for kind in kinds:
        episodes = [run_episode(worker, server, kind, seed) for seed in seeds]
        print_totals(kind, episodes)
        everything += episodes
    print_totals("all", everything)
    return 0 if all(episode.passed for episode in everything) else 1


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("kinds", nargs="*", metavar="KIND", help=f"of {', '.join(POLICIES)}")
    parser.add_argument("--episodes", type=int, default=3, metavar="N", help="for each kind")
    parser.add_argument("--model", action="store_true", help="use your own model, at your cost")
    options = parser.parse_args()
    if unknown := set(options.kinds) - set(POLICIES):
        parser.error(f"there is no policy for {', '.join(sorted(unknown))}")
    if options.episodes < 1:
        parser.error("--episodes must be at least 1")

    measure = measure_model if options.model else measure_input_path
    with tempfile.TemporaryDirectory() as folder, Fleet(Path(folder)) as fleet:
        server = fleet.own(PageServer())
        return measure(fleet, server, options.kinds or list(POLICIES), range(options.episodes))


if __name__ == "__main__":
    sys.exit(main())
