"""Lends each call an SDK client of its own.

One shared client checks all its connections, under a lock, at each request. With 200 calls in flight that
doubles the CPU time of a call.
"""

import contextlib
from collections import deque
from collections.abc import Callable, Iterator
from typing import Generic, TypeVar

import httpx2

ClientT = TypeVar("ClientT")
_CONNECT_SECONDS = 10.0


class Clients(Generic[ClientT]):
    def __init__(self, build: Callable[[httpx2.Client], ClientT], timeout: float) -> None:
        self._build = build
        self._timeout = httpx2.Timeout(timeout, connect=min(timeout, _CONNECT_SECONDS))
        # Loading the certificates is most of the cost of a new client.
        self._tls = httpx2.create_ssl_context()
        self._opened: list[httpx2.Client] = []
        # The SDKs import on first use, which hundreds of threads would otherwise race to do.
        self._idle = deque([self._open()])

    @contextlib.contextmanager
    def borrow(self) -> Iterator[ClientT]:
        try:
            client = self._idle.pop()
        except IndexError:
            client = self._open()
        try:
            yield client
        finally:
            self._idle.append(client)

    def close(self) -> None:
        for http in self._opened:
            http.close()

    def _open(self) -> ClientT:
        # A redirect would carry the key to another host.
        http = httpx2.Client(verify=self._tls, timeout=self._timeout, follow_redirects=False)
        self._opened.append(http)
        return self._build(http)
