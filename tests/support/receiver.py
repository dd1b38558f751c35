"""A webhook receiver on loopback."""

import json
import threading
from collections import deque
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


@dataclass
class Received:
    headers: dict
    body: bytes

    @property
    def event(self):
        return json.loads(self.body)


class Receiver(ThreadingHTTPServer):
    """Answers with each of `replies`, a status or (status, headers), and then with 200. `gate` holds answers."""

    request_queue_size = 1024

    def __init__(self, *replies, port=0):
        super().__init__(("127.0.0.1", port), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/hook"
        self.replies = deque(replies)
        self.received = []
        self.gate = threading.Event()
        self.gate.set()

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.05,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.gate.set()
        self.shutdown()
        self.server_close()

    def handle_error(self, *_):
        """A sender that gave up is no fault of the test's."""


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        length = int(self.headers["content-length"])
        if len(body := self.rfile.read(length)) < length:
            return
        self.server.received.append(
            Received({name.lower(): value for name, value in self.headers.items()}, body)
        )
        self.server.gate.wait(60)
        reply = self.server.replies.popleft() if self.server.replies else 200
        status, headers = reply if isinstance(reply, tuple) else (reply, {})
        self.send_response(status)
        for name, value in {**headers, "content-length": "0"}.items():
            self.send_header(name, value)
        self.end_headers()

    def log_message(self, *_):
        pass
