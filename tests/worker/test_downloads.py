"""A file that a browser downloads is found, waited for, and never handed over in part."""

import asyncio
import json
import shlex
import threading

import pytest

from deskq_worker.attempt import downloads
from deskq_worker.attempt.folder import JobFolder
from deskq_worker.desktop.hosting.scratch import Scratch
from tests.support.firefox import firefox_command
from tests.support.model.script import call, click
from tests.support.processes import until
from tests.support.web import Site

DONE = call("done", summary="Exported.", success=True)
LINK = '<a href=/order style="display: block; height: 100vh; background: #cde">Export</a>'
HALF = b"10482,paid\n" * 20_000


class Shop(Site):
    """Sends half of its export, and the rest when it may."""

    def __init__(self):
        self.has_begun, self.may_finish = threading.Event(), threading.Event()
        super().__init__({"/": LINK, "/order": self._export})

    def _export(self, request):
        request.send_response(200)
        request.send_header("Content-Type", "text/csv")
        request.send_header("Content-Disposition", "attachment; filename=order.csv")
        request.send_header("Content-Length", 2 * len(HALF))
        request.end_headers()
        request.wfile.write(HALF)
        self.has_begun.set()
        self.may_finish.wait(60)
        request.wfile.write(HALF)

    def model(self, request):
        return DONE if self.has_begun.is_set() else click(300, 700)


@pytest.fixture(scope="module")
def worker(fleet):
    return fleet.worker()


@pytest.fixture
def folder():
    yield (folder := JobFolder(Scratch.create("job")))
    folder._scratch.remove()


@pytest.mark.parametrize("browser", ["chromium", "firefox"])
def test_a_download_that_is_running_at_done_is_waited_for_and_found(fleet, worker, browser):
    if browser == "firefox":
        command = shlex.join(firefox_command(fleet.folder))
        worker = fleet.worker(DESKQ_APPS=json.dumps({"browser": command}))
    shop = fleet.own(Shop())
    expect = [{"file": "order.csv", "contains": "10482"}, {"file": "ord*.csv"}]

    job = worker.submit(shop.model, launch=[shop.url], collect=["*.csv", "*.pdf"], expect=expect)
    until(lambda: [s for s in fleet.client.steps(job) if s.tool == "done" and not s.outcome], 60)
    shop.may_finish.set()
    job = fleet.client.wait(job, 60)

    assert (job.status, job.verified) == ("completed", True)
    assert [(each.name, each.problem) for each in job.artifacts] == [("order.csv", None)]
    assert fleet.client.download(job, "order.csv") == 2 * HALF
    assert job.warnings == [
        "Nothing in the job's folder matches *.pdf. It holds: Downloads/order.csv."
    ]


def test_a_part_is_a_problem_and_never_an_artifact(fleet, worker):
    shop = fleet.own(Shop())

    def give_up(request):
        reply = call("done", summary="Too slow.", success=False)
        return reply if shop.has_begun.is_set() else click(300, 700)

    job = worker.run(give_up, launch=[shop.url], collect=["**"]).job

    assert [each.problem for each in job.artifacts] == ["its download had not finished"]


def place(folder, contents):
    asyncio.run(folder.place(contents, lambda name: asyncio.sleep(0, contents[name])))


@pytest.mark.quick
def test_a_file_is_not_placed_through_a_link_that_was_left_behind(folder, tmp_path):
    (target := tmp_path / "of-the-worker").write_text("Mine")
    (folder.path / "a.csv").symlink_to(target)

    place(folder, {"a.csv": b"The job's"})

    assert (target.read_text(), folder.read("a.csv")) == ("Mine", b"The job's")


@pytest.mark.quick
def test_a_stalled_download_is_reported_once(folder, monkeypatch):
    monkeypatch.setattr(downloads, "STALL_SECONDS", 0)
    place(folder, {"Downloads/order.csv": b"", "Downloads/order.x1Yz.csv.part": b"half"})

    assert len(asyncio.run(folder.await_downloads())) == 2
    assert asyncio.run(folder.await_downloads()) == []


@pytest.mark.quick
@pytest.mark.parametrize(
    ("pattern", "found"),
    [
        ("*.csv", {"a.csv": "a.csv", "b [1].csv": "Downloads/b [1].csv"}),
        ("b [1].csv", {"b [1].csv": "Downloads/b [1].csv"}),
        ("Downloads/a*", {"Downloads/a.csv": "Downloads/a.csv"}),
        ("**/b*", {"Downloads/b [1].csv": "Downloads/b [1].csv"}),
    ],
)
def test_a_download_matches_by_its_path_or_as_if_it_lay_in_the_folder(folder, pattern, found):
    place(folder, dict.fromkeys(("a.csv", "Downloads/a.csv", "Downloads/b [1].csv"), b"x"))

    assert folder.find(pattern) == found


def test_a_rows_value_is_no_pattern(fleet, worker):
    template = fleet.model.script(DONE, task="Export *")
    batch = fleet.client.submit_batch(
        template=template.replace("*", "{{name}}"),
        rows=[{"name": "*"}],
        pool=worker.name,
        files={"other.csv": fleet.client.upload(b"x")},
        expect=[{"file": "{{name}}.csv"}],
        max_steps=1,
    )

    (job,) = fleet.client.results(batch)

    assert job.error.code == "check_failed"
    assert "It holds: other.csv." in job.error.message
