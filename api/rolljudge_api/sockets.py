"""WebSocket plumbing that every socket route shares."""

import contextlib
import json
from collections.abc import AsyncIterator

from fastapi import WebSocket, WebSocketDisconnect

from rolljudge.errors import InvalidInput


async def frames(socket: WebSocket) -> AsyncIterator[str | bytes]:
    """Text and binary frames alike, until the peer leaves."""
    while (message := await socket.receive())["type"] == "websocket.receive":
        yield message.get("text") or message.get("bytes") or ""


def parse_frame(raw: str | bytes) -> object:
    try:
        return json.loads(raw)
    except (ValueError, RecursionError) as error:
        raise InvalidInput("invalid_json", f"The frame is not JSON: {error}") from None


async def send_text(socket: WebSocket, text: str) -> None:
    """A peer that has left is no error here: `frames` ends, and results stay in the store."""
    with contextlib.suppress(WebSocketDisconnect, RuntimeError):
        await socket.send_text(text)
