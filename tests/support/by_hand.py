"""A worker that is played by hand, over HTTP, with what a real one's machine would hold."""

import secrets
from dataclasses import dataclass

import httpx2

from deskq_schemas.protocol import PROTOCOL, PROTOCOL_HEADER, TOKEN_HEADER, Standing
from tests.support.fleet import WORKER_KEY
from tests.support.store import heartbeat, step


class HandWorker:
    def __init__(self, fleet, name=None, key=WORKER_KEY, pools=None, offers=()):
        self.name = name or fleet.unique("hand")
        self.beat = heartbeat(self.name, [self.name] if pools is None else pools, offers)
        self.own = {"name": self.name, "instance": self.beat.instance}
        self.headers = {"Authorization": f"Bearer {key}", PROTOCOL_HEADER: PROTOCOL}
        self.http = fleet.enter_context(httpx2.Client(base_url=fleet.url, headers=self.headers))

    def heartbeat(self):
        return self.http.post("/v1/fleet/heartbeat", json=self.beat.model_dump(mode="json"))

    def enrol(self):
        return Standing(**self.heartbeat().raise_for_status().json())

    def claim(self):
        self.enrol()
        token = secrets.token_hex(16)
        job = self.http.post("/v1/fleet/claim", json=self.own | {"token": token}).json()
        return job and HandAttempt(self.http, job["id"], job["attempt"], token)


@dataclass
class HandAttempt:
    http: httpx2.Client
    job_id: str
    number: int
    token: str

    def request(self, method, path, content=None, **options):
        url, headers = (
            f"/v1/attempts/{self.job_id}/{self.number}/{path}",
            {TOKEN_HEADER: self.token},
        )
        return self.http.request(method, url, content=content, headers=headers, **options)

    def post(self, path, **body):
        return self.request("POST", path, json=body)

    def record(self, number=1, sent=False, told=None, **report):
        taken = step(number, attempt=self.number, sent=sent, **told or {})
        return self.post("step", step=taken.model_dump(mode="json"), **report)
