"""A TCP relay on loopback, in front of a test's own server, that loses what it is told to."""

import contextlib
import socket
import threading
from collections import deque

LOSE_REPLY = "lose the reply"


class Relay:
    """Each entry of `script` befalls one new connection: `LOSE_REPLY`, or a status to answer with."""

    def __init__(self, port, *script):
        self.script = deque(script)
        self._port = port
        self._sockets = []
        self._listener = socket.create_server(("127.0.0.1", 0))
        self.url = f"http://127.0.0.1:{self._listener.getsockname()[1]}"
        _in_background(self._accept)

    def drop_all(self):
        while self._sockets:
            _hang_up(self._sockets.pop())

    def __enter__(self):
        return self

    def __exit__(self, *_):
        _hang_up(self._listener)
        self.drop_all()

    def _accept(self):
        while True:
            near, _ = self._listener.accept()
            fault = self.script.popleft() if self.script else None
            self._sockets.append(near)
            if isinstance(fault, int):
                near.recv(65536)
                near.sendall(b"HTTP/1.1 %d No\r\nContent-Length: 0\r\nConnection: close\r\n\r\n" % fault)
                continue
            far = socket.create_connection(("127.0.0.1", self._port))
            self._sockets.append(far)
            _in_background(_copy, near, far, False)
            _in_background(_copy, far, near, fault == LOSE_REPLY)


def _copy(source, sink, lose):
    while (data := source.recv(65536)) and not lose:
        sink.sendall(data)
    sink.shutdown(socket.SHUT_RDWR)


def _hang_up(connection):
    with connection, contextlib.suppress(OSError):
        connection.shutdown(socket.SHUT_RDWR)


def _in_background(function, *arguments):
    def until_closed():
        with contextlib.suppress(OSError):
            function(*arguments)

    threading.Thread(target=until_closed, daemon=True).start()
