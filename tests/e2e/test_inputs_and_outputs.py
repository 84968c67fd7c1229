"""Secrets, files, outputs, checks and events."""

import csv
import json
import os
import re
from pathlib import Path

import psutil
import pytest

from deskq import ApiError
from examples import enter_customers
from tests.support.model.script import HANG, call, click, done, say
from tests.support.processes import until
from tests.support.web import Site

PASSWORD = 'hunter"2-größe'
SCHEMA = {
    "type": "object",
    "required": ["total"],
    "properties": {"total": {"$ref": "#/$defs/amount"}},
    "$defs": {"amount": {"type": "number"}},
}


@pytest.fixture(scope="module")
def _desk(fleet):
    return fleet.desk()


def in_folder(change, reply):
    """A reply that first does to the job's folder what an app would."""

    def respond(request):
        change(Path(re.search(r"files are in (\S+)\. ", request.words)[1]))
        return reply

    return respond


def clipboard(desk):
    return desk.display.run("xclip", "-o", "-selection", "clipboard", check=False)


def copy(desk, text):
    (desk.display.folder / "copied").write_text(text)
    desk.display.start("xclip", "-quiet", "-selection", "clipboard", "copied")
    until(lambda: clipboard(desk) == text)


def test_a_secret_reaches_the_window_and_nothing_else(fleet, desk):
    def copying(text):
        return lambda _: copy(desk, text) or call("read_clipboard")

    run = desk.run(
        call("type_text", text="a {{secret.PASSWORD}} b"),
        copying(PASSWORD[:7]),
        copying(f"It is {PASSWORD}"),
        copying(json.dumps([PASSWORD])),
        call("type_text", f"The screen shows {PASSWORD}.", text=PASSWORD),
        call("type_text", text="{{secret.OTHER}}"),
        done(f"I typed {PASSWORD}"),
        secrets={"PASSWORD": PASSWORD},
        idempotency_key="with a secret",
    )

    assert desk.window.text == f"a {PASSWORD} b{PASSWORD}"
    assert (run.job.secrets, run.job.answer) == (["PASSWORD"], "I typed {{secret.PASSWORD}}")
    assert run.steps[-1].result.startswith("Failed: this job has no secret named OTHER")
    assert "{{secret.PASSWORD}}" in run.requests[0].words
    journal = b"".join(path.read_bytes() for path in fleet.folder.glob("appendonlydir/*"))
    assert run.job.id.encode() in journal
    everything = [request.words + str(request.calls) for request in run.requests]
    everything += [run.job, run.steps, desk.log, fleet.api.log, journal]
    assert "hunter" not in str(everything)
    assert all("has been emptied" in step.result for step in run.steps[1:4])
    until(lambda: clipboard(desk) == "")


def test_a_secret_leaves_the_clipboard_when_the_desktop_process_has_died(fleet, desk):
    job = desk.submit(HANG, secrets={"PASSWORD": PASSWORD})
    until(lambda: fleet.model.requests[job.task])
    copy(desk, PASSWORD)

    children = psutil.Process(desk.popen.pid).children()
    next(
        child for child in children if "deskq_worker.desktop.process.child" in child.cmdline()
    ).kill()

    assert fleet.client.wait(job).error.code == "desktop_error"
    until(lambda: clipboard(desk) == "")


def test_a_secret_in_an_output_is_masked_and_the_rest_stays_valid(desk):
    output = json.dumps({"total": 91234.5, "pin": 1234, PASSWORD: PASSWORD})
    reply = done(output=output)

    run = desk.run(reply, output_schema=SCHEMA, secrets={"PIN": "1234", "P": PASSWORD})

    masked = {"pin": "{{secret.PIN}}", "{{secret.P}}": "{{secret.P}}"}
    assert run.job.output == {"total": 91234.5, **masked}


def test_a_refusal_does_not_quote_a_secret(fleet):
    response = fleet.http.post("/v1/jobs", json={"task": "a", "secrets": {"A": ["hunter2"]}})

    assert response.status_code == 422 and "hunter2" not in response.text


def test_files_go_in_and_matching_files_come_back(fleet, desk):
    def work(folder):
        (folder / "out").mkdir()
        (folder / "out" / 'Résumé "1".txt').write_bytes((folder / "in/a.bin").read_bytes()[::-1])
        (folder / "unasked.txt").write_text("kept aside")

    files = {"in/a.bin": fleet.client.upload(b"\x00\xff<b>")}
    run = desk.run(in_folder(work, done()), files=files, collect=["out/**"])

    (artifact,) = run.job.artifacts
    assert (artifact.name, artifact.size) == ('out/Résumé "1".txt', 5)
    assert fleet.client.download(run.job, artifact.name) == b">b<\xff\x00"
    headers = fleet.http.get(f"/v1/jobs/{run.job.id}/files/{artifact.name}").headers
    assert headers["Content-Disposition"].endswith("R%C3%A9sum%C3%A9%20%221%22.txt")
    assert "in/a.bin" in run.requests[0].words
    until(lambda: list(fleet.folder.glob(f"{desk.name}-data/leftovers/{run.job.id}*/unasked.txt")))


def test_a_command_that_attaches_a_file_can_be_run_again(fleet):
    def submit(content):
        (fleet.folder / "a.txt").write_text(content)
        return fleet.cli("submit", "a", "--attach", "a.txt", "--idempotency-key", "k", "--json")

    first, again = (json.loads(submit("one").stdout) for _ in range(2))

    assert first["id"] == again["id"]
    assert "used before with another body" in submit("two").stderr
    fleet.client.cancel(first["id"])


def test_a_command_says_whether_it_saved_any_file(fleet, desk):
    (fleet.folder / "b.txt").write_text("b")

    def said(pattern):
        options = "--attach", "b.txt", "--collect", pattern, "--save-to", "out", "--pool", desk.name
        return fleet.cli("submit", fleet.model.script(done()), *options).stderr

    assert "Nothing was saved" in said("*.pdf")
    assert "Saved 1 file in out." in said("*.txt")
    assert (fleet.folder / "out" / "b.txt").read_text() == "b"


def test_files_that_the_api_stays_away_for_are_kept_and_delivered(fleet, desk):
    def work(folder):
        (folder / "a.txt").write_text("a")
        fleet.api.kill()

    job = desk.submit(in_folder(work, done()), collect=["*"], timeout_seconds=4)
    try:
        until(lambda: list(fleet.folder.glob(f"{desk.name}-data/**/*.due")))
    finally:
        fleet.restart_api()

    until(lambda: not fleet.client.wait(job, 30).missing_files)
    assert fleet.client.download(job, "a.txt") == b"a"


@pytest.mark.parametrize("name", ["../a", "/a", "a/../../b", "C:a", "a\\..\\b", ""])
def test_no_name_leads_out_of_the_folder(fleet, name):
    for fields in ({"files": {name: fleet.client.upload(b"")}}, {"expect": [{"file": name}]}):
        with pytest.raises(ApiError, match="relative path inside the job's folder"):
            fleet.client.submit("a", **fields)


def test_no_link_leads_out_of_the_folder_and_sizes_are_limited(fleet, desk, tmp_path):
    (tmp_path / "private").write_text("private")

    def meddle(folder):
        (folder / "soft").symlink_to(tmp_path / "private")
        (folder / "hard").hardlink_to(tmp_path / "private")
        (folder / "door").symlink_to(tmp_path)
        os.mkfifo(folder / "pipe")
        with (folder / "huge").open("wb") as file:
            file.truncate(51 * 2**20)

    run = desk.run(
        in_folder(meddle, done()),
        collect=["**", "door/*"],
        expect=[{"file": "door/private", "contains": "private"}],
        max_steps=1,
    )

    assert {artifact.name: artifact.problem for artifact in run.job.artifacts} == {
        "soft": "it is a link out of the job's folder",
        "hard": "it is not a plain file",
        "pipe": "it is not a plain file",
        "huge": "it is larger than 50 MiB",
    }
    assert fleet.http.get(f"/v1/jobs/{run.job.id}/files/soft").status_code == 404
    assert run.ending == "check_failed"


def test_an_output_that_does_not_fit_goes_back_to_the_model(desk):
    run = desk.run(
        done(output='{"total": "12"}'),
        say("It is 12."),
        done(output='{"total": 12.5}'),
        output_schema=SCHEMA,
    )

    assert (run.ending, run.job.output) == ("completed", {"total": 12.5})
    assert "at $.total: '12' is not of type 'number'" in run.requests[1].words
    fenced = done(output='```json\n{"total": 1}\n```')
    assert desk.run(fenced, output_schema=SCHEMA).job.output == {"total": 1}
    hopeless = desk.run(done(output='{"total": NaN}'), output_schema=SCHEMA)
    assert (hopeless.ending, len(hopeless.requests)) == ("invalid_tool_call", 5)


def test_a_schema_that_is_wrong_or_points_outside_is_refused(fleet):
    site = Site({"/schema": "{}"})
    for schema in ({"$ref": f"{site.url}/schema"}, {"type": "money"}, {"$ref": "#"}):
        with pytest.raises(ApiError, match="output_schema: "):
            fleet.client.submit("a", output_schema=schema)
    site.stop()


def test_a_failed_check_goes_back_to_the_model_which_can_mend_it(desk):
    mend = in_folder(lambda folder: (folder / "a.txt").write_text("Zoë\r\npaid"), done("Now."))

    run = desk.run(done(), mend, expect=[{"file": "a.txt", "contains": "Zoë\npaid"}])

    assert "Failed: the task is not finished. a.txt" in run.requests[1].words
    assert (run.ending, run.job.verified, run.job.answer) == ("completed", True, "Now.")


def test_the_screen_is_judged_apart_and_a_check_that_keeps_failing_ends_the_job(fleet, desk):
    statement = fleet.model.script(say("Perhaps."), say("**No**, it is blank."))

    run = desk.run(
        click(note="Trust me."),
        call("done", summary="Done.", success=True),
        expect=[{"screen": statement}],
        max_steps=3,
    )

    assert (run.ending, run.job.verified, run.job.answer) == ("check_failed", False, "Done.")
    assert run.outcomes == ["done", "failed", "failed"]
    assert "it is blank" in run.job.checks[0].detail
    judged = fleet.model.requests[statement][0]
    assert (judged.texts, judged.calls, judged.tools, len(judged.images)) == (
        [statement],
        [],
        {},
        1,
    )


def events(response):
    event = {}
    for line in response.iter_lines():
        name, _, value = line.partition(": ")
        if name:
            event[name] = value
        elif event:
            yield event["event"], event["id"], json.loads(event["data"])
            event = {}


def test_events_give_the_history_then_go_live_and_can_be_resumed(fleet, desk):
    job = desk.submit(click(), click(), HANG)
    until(lambda: len(fleet.model.requests[job.task]) == 3 and fleet.client.steps(job)[1].outcome)
    path = f"/v1/jobs/{job.id}/events"

    with fleet.http.stream("GET", path) as response:
        stream = events(response)
        history = [next(stream)[:2] for _ in range(3)]
        fleet.client.cancel(job)
        ((_, last_id, ended),) = stream

    assert history == [("step", "1"), ("step", "2"), ("job", "2")]
    assert ended["status"] == "cancelled"
    resumed = fleet.http.get(path, headers={"Last-Event-ID": "1"})
    assert [event[:2] for event in events(resumed)] == [("step", "2"), ("job", last_id)]
    assert fleet.http.get(path, headers={"Last-Event-ID": last_id}).status_code == 204


@pytest.mark.timeout(400)
def test_two_workers_enter_a_csv_file_into_a_web_form(fleet):
    workers = [
        fleet.worker("--pool", "default", DESKQ_DIALECT="offline", wait=False) for _ in range(2)
    ]
    for worker in workers:
        worker.await_ready()

    enter_customers.main(fleet.client, "checked")

    text = Path(enter_customers.__file__).with_name("customers.csv").read_text()
    rows = list(csv.DictReader(text.splitlines(), delimiter=";"))
    jobs = list(fleet.client.jobs(batch=next(fleet.client.batches())))
    assert [(job.error, job.verified) for job in jobs] == [(None, True)] * len(rows)
    assert sorted(enter_customers.received, key=str) == sorted(rows, key=str)
    assert len({job.worker for job in jobs}) == 2
    assert jobs[-1].replay_report.replayed_steps > 0
    assert len(fleet.client.recipes()) == 1
