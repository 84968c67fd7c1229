"""A webhook's receiver, which verifies each delivery as a user's would."""

import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import standardwebhooks


class Receiver(ThreadingHTTPServer):
    daemon_threads = True
    request_queue_size = 128

    def __init__(self, client, *events, answer=lambda: 204, webhook=None, tls=None):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.answer, self.tries, self.accepted, self.forged = answer, [], {}, 0
        self.url = f"{'https' if tls else 'http'}://127.0.0.1:{self.server_port}/"
        if tls:
            self.socket = tls.wrap_socket(self.socket, server_side=True)
        self._client = client
        self.webhook = webhook or client.add_webhook(self.url, *filter(None, [events]))
        threading.Thread(target=self.serve_forever, args=(0.05,), daemon=True).start()

    @property
    def entry(self):
        return next(each for each in self._client.webhooks() if each.id == self.webhook.id)

    def of_type(self, kind):
        return [event["data"] for event in list(self.accepted.values()) if event["type"] == kind]

    def stop(self):
        self._client.remove_webhook(self.webhook.id)
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def handle(self):
        with suppress(OSError):  # a sender may be killed at any time
            super().handle()

    def do_POST(self):
        server, length = self.server, int(self.headers["Content-Length"])
        if len(body := self.rfile.read(length)) < length:
            return  # its sender was killed
        try:
            event = standardwebhooks.Webhook(server.webhook.secret).verify(body, dict(self.headers))
        except standardwebhooks.WebhookVerificationError:
            server.forged += 1
            return
        server.tries.append((self.path, self.headers["webhook-id"]))
        if (status := server.answer()) < 300:
            server.accepted[self.headers["webhook-id"]] = event
        self.send_response(status, "Private words")
        self.send_header("Location", "/elsewhere")
        self.send_header("Content-Length", "0")
        self.end_headers()

    def log_message(self, *_):
        pass
