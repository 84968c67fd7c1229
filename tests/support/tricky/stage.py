"""One browser that stays open, and shows whichever page a test needs next."""

import itertools
import json
import threading

from tests.support.model.script import done
from tests.support.processes import until
from tests.support.tricky.forms import page
from tests.support.web import Site

_FOLLOWS = """<script>
  setInterval(async () => {
    const next = await (await fetch("/next")).text();
    if (!location.pathname.startsWith(next)) location.replace(next);
  }, 100);
  const tell = new PerformanceObserver(() => fetch(location.pathname + "/shown"));
  onload = () => tell.observe({type: "paint", buffered: true});
</script>"""


class Stage:
    def __init__(self, fleet):
        self.fleet, self._numbers = fleet, itertools.count(100)
        self.site = fleet.own(Site({"/next": "/start", "/start": _FOLLOWS}))
        self.worker = fleet.worker(DESKQ_KEEP_DESKTOP=1, DESKQ_ACTIONS_PER_TURN=8)
        assert self.worker.run(done(), launch=[f"{self.site.url}/start"]).ending == "completed"

    def show(self, html="<input id=v name=v>", script="", following=""):
        """The form, with this field. `following` is the page at `location + "/next"`."""
        self.path, is_shown = f"/page-{next(self._numbers)}", threading.Event()
        self.site.posts.clear()
        self.site.pages |= {
            self.path: page(html, script) + _FOLLOWS,
            f"{self.path}/shown": lambda request: is_shown.set() or request.send_error(404),
            f"{self.path}/next": following + _FOLLOWS,
            "/save": "",
            "/next": self.path,
        }
        until(is_shown.is_set)
        return self.worker

    @property
    def stored(self):
        return [tuple(json.loads(post).values()) for post in self.site.posts]
