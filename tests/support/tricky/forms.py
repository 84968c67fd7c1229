"""Serves each kind of field, runs rows through it, and judges them by what was stored."""

import io
import itertools
import json
import shlex
from dataclasses import dataclass
from pathlib import Path

import openpyxl

from tests.support.display import SYSTEM_PYTHON
from tests.support.fleet import BROWSER
from tests.support.processes import require
from tests.support.tricky.careless import TEMPLATE, careless
from tests.support.tricky.kinds import KINDS, TOWNS
from tests.support.web import Site

_HERE = Path(__file__).parent
_WIDGETS = _HERE.parents[2] / ".widgets" / "node_modules"
_JQUERY_UI = Path("/usr/share/javascript/jquery-ui")
# Each after a word that shows that a page needs it.
_SCRIPTS = (
    ("$(", "jquery/dist/jquery.min.js"),
    ("autocomplete", _JQUERY_UI / "jquery-ui.min.js"),
    ("datepicker", _JQUERY_UI / "jquery-ui.min.js"),
    ("maskMoney", "jquery-maskmoney/dist/jquery.maskMoney.min.js"),
    ("select2", "select2/dist/js/select2.min.js"),
    ("IMask", "imask/dist/imask.min.js"),
    ("flatpickr", "flatpickr/dist/flatpickr.min.js"),
    ("React", "react/umd/react.production.min.js"),
    ("React", "react-dom/umd/react-dom.production.min.js"),
)
_STYLES = (
    "select2/dist/css/select2.min.css",
    "flatpickr/dist/flatpickr.min.css",
    _JQUERY_UI / "themes/base/jquery-ui.min.css",
)


def libraries_for(script):
    code = ((_WIDGETS / path).read_text() for word, path in _SCRIPTS if word in script)
    return "".join(f"<script>{each}</script>" for each in code)


def page(html="<input id=v name=v>", script=""):
    styles = "".join((_WIDGETS / path).read_text() for path in _STYLES)
    parts = {
        "<!--field-->": html,
        "/*script*/": script,
        "/*towns*/ []": json.dumps(TOWNS),
        "/*styles*/": styles,
        "<!--libraries-->": libraries_for(script),
    }
    text = (_HERE / "form.html").read_text()
    for mark, part in parts.items():
        text = text.replace(mark, part, 1)
    return text


@dataclass(frozen=True)
class Row:
    job: object
    verdict: str
    """right, missing, or what was stored instead."""
    was_held_up: bool
    """Whether any step failed or was refused."""

    @property
    def ending(self):
        return self.job.error.code if self.job.error else self.job.status

    @property
    def is_wrong(self):
        return self.verdict not in ("right", "missing")


class Forms:
    def __init__(self, fleet):
        require(_WIDGETS.is_dir(), "the widgets that scripts/test installs")
        self.fleet, self._numbers = fleet, itertools.count(1001)
        self._names = {kind: f"form-{number}" for number, kind in enumerate(KINDS)}
        pages = {f"/{self._names[n]}": page(k.html, k.script) for n, k in KINDS.items()}
        self.site = fleet.own(Site(pages))
        fleet.model.default = careless
        openpyxl.Workbook().save(book := io.BytesIO())
        self._book = fleet.client.upload(book.getvalue())

    def worker(self, *arguments, browser=BROWSER, **settings):
        script = [SYSTEM_PYTHON, "-B", str(_HERE / "native_form.py")]
        apps = {
            self._names[name]: shlex.join([*script, kind.app, kind.html, f"{self.site.url}/save"])
            for name, kind in KINDS.items()
            if kind.app in ("gtk", "qt")
        }
        apps = json.dumps(apps | {"browser": browser})
        return self.fleet.worker("--pool", "forms", *arguments, DESKQ_APPS=apps, **settings)

    def enter(self, kind, route, values, pool="forms", **fields):
        """One row for each of the values. A trap's reference is marked, as some forms go by it."""
        marks = ("!" * (value in KINDS[kind].traps) for value in values)
        rows = [
            {"ref": f"R-{next(self._numbers)}{m}", "v": v}
            for v, m in zip(values, marks, strict=True)
        ]
        template = TEMPLATE.format(route=route, kind=kind)
        fields |= self._opening(kind) | {"pool": pool, "pause_after_failures": None}
        earlier = len(self.site.posts)
        batch = self.fleet.client.submit_batch(template=template, rows=rows, again=True, **fields)
        jobs = list(self.fleet.client.results(batch))
        for job in jobs:
            self.fleet.model.requests.pop(job.task, None)
        return self._judged(kind, jobs, list(map(json.loads, self.site.posts[earlier:])))

    def _opening(self, kind):
        app = KINDS[kind].app
        if app == "spreadsheet":
            return {"launch": [app], "files": {"book.xlsx": self._book}, "collect": ["book.xlsx"]}
        name = self._names[kind]
        return {"launch": [f"{self.site.url}/{name}" if app == "browser" else name]}

    def _judged(self, kind, jobs, posts):
        """A record that is no row's counts against them all."""
        known, rows = {job.row["ref"] for job in jobs}, []
        for job in jobs:
            ref, value = job.row["ref"], job.row["v"]
            stored = [post for post in posts if post["ref"] == ref or post["ref"] not in known]
            stored = self._in_workbook(job) if KINDS[kind].app == "spreadsheet" else stored
            right = [{"ref": ref, "v": (KINDS[kind].clean | KINDS[kind].traps)[value]}]
            outcomes = {step.outcome for step in self.fleet.client.steps(job)}
            verdict = "right" if stored == right else str(stored or "missing")
            rows.append(Row(job, verdict, bool(outcomes & {"failed", "refused"})))
        return rows

    def _in_workbook(self, job):
        content = self.fleet.client.download(job, "book.xlsx")
        lines = openpyxl.load_workbook(io.BytesIO(content)).active.values
        cells = [str(cell) for line in lines for cell in line if cell is not None]
        return [{"ref": cells[0], "v": " ".join(cells[1:])}] if cells else []
