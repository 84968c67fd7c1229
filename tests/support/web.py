"""Pages on loopback, and a record of what they post."""

import threading
import time
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


class Site(ThreadingHTTPServer):
    daemon_threads = True

    def __init__(self, pages, post_seconds=0):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.pages, self.post_seconds, self.posts = pages, post_seconds, []
        self.asked = []
        """The path of every request."""
        threading.Thread(target=self.serve_forever, args=(0.05,), daemon=True).start()

    def stop(self):
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.asked.append(self.path)
        page = self.server.pages.get(self.path.partition("?")[0], "")
        if callable(page):  # it writes the whole response
            with suppress(OSError):
                page(self)
            return
        kind = "text/javascript" if self.path.endswith(".js") else "text/html"
        with suppress(OSError):
            self.send_response(200)
            self.send_header("Content-Type", f"{kind}; charset=utf-8")
            self.end_headers()
            self.wfile.write(page.encode())

    def do_POST(self):
        self.server.posts.append(self.rfile.read(int(self.headers["Content-Length"])).decode())
        time.sleep(self.server.post_seconds)
        self.do_GET()

    def log_message(self, *_):
        pass
