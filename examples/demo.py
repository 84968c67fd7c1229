"""Starts deskq with two desktops, runs some tasks in a real editor, shows the results and stops."""

import argparse
import json
import os
import signal
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from rich.console import Console
from rich.panel import Panel
from rich.progress import Progress, SpinnerColumn, TextColumn, TimeElapsedColumn
from rich.text import Text

from deskq import Client, DeskqError, Job

OUTPUT = Path("demo-output")
NOTES = {
    "shopping.txt": "Buy apples, coffee and rye bread",
    "greetings.txt": "Good morning. Grüß Gott. ¡Buenos días!",
    "invoice.txt": "Invoice 00420 is paid: total < 100 EUR",
}

console = Console(highlight=False)


def example_task(name: str, note: str) -> str:
    """Literal steps, which both a model and the offline dialect can follow."""
    return (
        f'type {json.dumps(note, ensure_ascii=False)}, press ctrl+s, wait for "Cancel", '
        f'type "{name}", click the last "Save", read the screen'
    )


@contextmanager
def running_fleet(data_dir: str) -> Iterator[Client]:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    os.environ["DESKQ_DATA_DIR"] = data_dir
    command = [sys.executable, "-P", "-m", "deskq", "up", "--desktops", "2", "--port", str(port)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, start_new_session=True) as up:
        try:
            if not (up.stdout and up.stdout.readline()):
                sys.exit(1)  # it has said why
            with Client(f"http://127.0.0.1:{port}") as client:
                yield client
        finally:
            up.terminate()


def run_all(client: Client, tasks: list[str]) -> list[Job]:
    jobs = [client.submit(task, launch=["editor"], collect=["**"]) for task in tasks]
    columns = SpinnerColumn(), TextColumn("{task.description}", markup=False), TimeElapsedColumn()
    try:
        with Progress(*columns, console=console) as progress:
            rows = [progress.add_task("", total=1) for _ in jobs]
            while not all(job.ended for job in jobs):
                time.sleep(0.25)
                jobs = [client.get(job) for job in jobs]
                for row, job in zip(rows, jobs, strict=True):
                    state = f"{job.status:9} {job.worker or '':6} {job.step_count:2} steps"
                    progress.update(row, description=f"{job.id}  {state}", completed=job.ended)
    finally:
        for job in jobs:
            client.cancel(job)  # after Ctrl-C; it leaves an ended job as it is
    return jobs


def show(client: Client, job: Job) -> None:
    folder = OUTPUT / job.id
    folder.mkdir(parents=True, exist_ok=True)
    report = Text.assemble(("Task\n", "bold"), job.task)
    if job.error:
        report += Text.assemble((f"\n\n{job.error.code}\n", "bold red"), job.error.message)
    else:
        report += Text.assemble(("\n\nAnswer\n", "bold"), job.answer or "")
    for artifact in (artifact for artifact in job.artifacts if not artifact.problem):
        content, path = client.download(job, artifact.name), folder / Path(artifact.name).name
        path.write_bytes(content)
        report += Text.assemble((f"\n\n{path}\n", "bold"), content[:400].decode(errors="replace"))
    if job.step_count:
        (folder / "last-screen.png").write_bytes(client.screenshot(job))
        report += Text(f"\n\nThe last screen is in {folder / 'last-screen.png'}", "dim")
    console.print(Panel(report, title=job.status, border_style="red" if job.error else "green"))


def main() -> int:
    parser = argparse.ArgumentParser(prog="scripts/demo", description=__doc__)
    parser.add_argument("tasks", nargs="*", metavar="TASK", help="in place of the examples")
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that the fleet is stopped
    tasks = parser.parse_args().tasks or [example_task(name, note) for name, note in NOTES.items()]
    console.print("Starting Redis, the API and two desktops.")
    with tempfile.TemporaryDirectory() as data_dir, running_fleet(data_dir) as client:
        jobs = run_all(client, tasks)
        for job in jobs:
            show(client, job)
    return any(job.status != "completed" for job in jobs)


if __name__ == "__main__":
    try:
        sys.exit(main())
    except DeskqError as error:
        sys.exit(f"Error: {error}")
    except KeyboardInterrupt:
        sys.exit(130)
