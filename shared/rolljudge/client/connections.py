"""How connections are opened and kept."""

import contextlib
from collections import deque
from collections.abc import Iterator
from functools import cache
from typing import Any, Generic, TypeVar

import httpx
from websockets.exceptions import WebSocketException

from rolljudge.client.address import Address
from rolljudge.client.effects import Request

HttpT = TypeVar("HttpT", httpx.Client, httpx.AsyncClient)

NETWORK_ERRORS = (httpx.RequestError, WebSocketException, OSError, EOFError)
_CONNECT_SECONDS = 10
_certificates = cache(httpx.create_ssl_context)


class Connections(Generic[HttpT]):
    """Lends each request an httpx client to itself: httpx's own pool slows with the square of its size."""

    def __init__(self, kind: type[HttpT], address: Address) -> None:
        self._kind: type[HttpT] = kind
        self._address = address
        self._idle: deque[tuple[object, HttpT]] = deque()

    @contextlib.contextmanager
    def lend(self, owner: object) -> Iterator[HttpT]:
        """`owner` is the process or event loop. A connection that another one opened is never used."""
        http = next(self.take_idle(owner), None) or self._kind(
            base_url=self._address.url,
            headers=self._address.headers,
            verify=_certificates(),
            trust_env=self._address.may_use_proxy,
        )
        try:
            yield http
        finally:
            self._idle.append((owner, http))

    def take_idle(self, owner: object) -> Iterator[HttpT]:
        with contextlib.suppress(IndexError):
            while True:
                opened_by, http = self._idle.pop()
                if opened_by == owner:
                    yield http


def request_arguments(request: Request) -> dict[str, Any]:
    return {
        "method": request.method,
        "url": request.path,
        "params": request.query,
        "headers": request.headers,
        "timeout": httpx.Timeout(request.timeout, connect=_CONNECT_SECONDS),
    }


def socket_arguments(address: Address) -> dict[str, Any]:
    return {
        "uri": address.stream_url,
        "additional_headers": address.headers,
        "proxy": address.may_use_proxy or None,
        "open_timeout": _CONNECT_SECONDS,
        "close_timeout": 1,
        "max_size": None,
        # With a limit, a slow reader would also stop reading pongs. The steps in flight bound the queue.
        "max_queue": None,
    }
