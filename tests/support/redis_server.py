import shutil

import redis

from deskq_api.redis.database import is_answering
from tests.support.processes import Process, free_port, until

PASSWORD = "redis-password-of-the-tests"


class RedisServer(Process):
    """Set up as `deskq up` does it, unless `options` say otherwise."""

    def __init__(self, folder, *options, host="127.0.0.1"):
        self.port = free_port()
        self.url = f"redis://:{PASSWORD}@{host}:{self.port}/0"
        self.client = redis.Redis.from_url(self.url, decode_responses=True)
        command = ["redis-server", "--port", self.port, "--bind", host, "--dir", folder]
        command += ["--requirepass", PASSWORD, "--save", "", "--appendonly", "yes"]
        super().__init__([*command, "--appendfsync", "always", *options], folder / "redis.log")

    def save_state(self):
        """For `go_back_to`."""
        self.client.save()
        return (self.log_path.parent / "dump.rdb").read_bytes()

    def go_back_to(self, state):
        """As after a failover to a replica that was behind."""
        self.kill()
        shutil.rmtree(self.log_path.parent / "appendonlydir")
        (self.log_path.parent / "appendonly.aof").write_bytes(state)
        self.start()

    def start(self):
        super().start()
        until(lambda: is_answering(self.url), what=lambda: self.log)
