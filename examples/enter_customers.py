"""Enters each row of a CSV file into a web form. With `deskq up --desktops 2` running:

    python examples/enter_customers.py [checked|full]

The form is served here. The task is written as literal steps, so it also runs without a model.
With an argument, deskq learns from the first rows and replays the rest. Run it twice to see more.
"""

import csv
import sys
import threading
from html import escape
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import parse_qsl

from deskq import Client
from deskq_schemas.replay import ReplayMode

FORM = """<title>Customers</title><body style="font: 22px sans-serif; margin: 60px">
<form method=post><p><label>Name<br><input name=Name></label><p><label>Town<br><input name=Town>
</label><p><label>Account<br><input name=Account></label><p><button>Add</button></form>"""
TASK = (
    'wait for "Account", click "Name", type "{{name}}\\t{{town}}\\t{{account}}", press enter, '
    'wait for "Customer added"'
)

received: list[dict[str, str]] = []


class Form(BaseHTTPRequestHandler):
    def do_GET(self) -> None:
        self._show(FORM)

    def do_POST(self) -> None:
        body = self.rfile.read(int(self.headers["Content-Length"])).decode()
        received.append(dict(parse_qsl(body)))
        self._show(f"<h1 style='font-family: sans-serif'>Customer added</h1>{escape(body)}")

    def _show(self, page: str) -> None:
        self.send_response(200)
        self.send_header("Content-Type", "text/html; charset=utf-8")
        self.end_headers()
        self.wfile.write(page.encode())

    def log_message(self, *_: object) -> None:
        pass


def main(client: Client, replay: ReplayMode | None = None, port: int = 0) -> None:
    with Path(__file__).with_name("customers.csv").open(encoding="utf-8", newline="") as file:
        rows = list(csv.DictReader(file, delimiter=";"))
    with ThreadingHTTPServer(("127.0.0.1", port), Form) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        batch = client.submit_batch(
            template=TASK,
            rows=rows,
            replay=replay,
            launch=[f"http://127.0.0.1:{server.server_port}/"],
            expect=[{"screen": 'The page says "Customer added".'}],
        )
        for job in client.results(batch):
            print(
                job.position,
                job.status,
                job.worker,
                f"{job.usage.requests} requests",
                job.error or "",
            )
        server.shutdown()
    print("The form's server received:", *received, sep="\n")


if __name__ == "__main__":
    # A recipe belongs to the address that was launched, so the port stays the same.
    main(Client(), *sys.argv[1:2], port=8077)
