"""Sends the script calls of one turn of the event loop together: one round trip, and one sync of Redis's disk."""

import asyncio
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Any

from redis.asyncio import Redis
from redis.commands.core import AsyncScript
from redis.exceptions import NoScriptError

from rolljudge.store.scripts import lua, pack


@dataclass(frozen=True, slots=True)
class _Call:
    script: AsyncScript
    argument: bytes
    reply: asyncio.Future[Any]


class Pipelining:
    def __init__(self, redis: Redis) -> None:
        self.redis = redis
        self._calls: list[_Call] = []
        self._senders: set[asyncio.Task[None]] = set()

    def script(self, *names: str) -> Callable[..., Awaitable[Any]]:
        """As `scripts.script`."""
        registered = self.redis.register_script(lua("common", *names))

        async def run(**args: object) -> Any:
            call = _Call(registered, pack(args), asyncio.get_running_loop().create_future())
            if not self._calls:
                sender = asyncio.create_task(self._send())
                self._senders.add(sender)
                sender.add_done_callback(self._senders.discard)
            self._calls.append(call)
            reply = await call.reply
            if isinstance(reply, NoScriptError):
                return await registered(args=[call.argument])
            if isinstance(reply, Exception):
                raise reply
            return reply

        return run

    async def _send(self) -> None:
        calls, self._calls = self._calls, []
        pipeline = self.redis.pipeline(transaction=False)
        for call in calls:
            pipeline.execute_command("EVALSHA", call.script.sha, 0, call.argument)
        try:
            replies = await pipeline.execute(raise_on_error=False)
        except Exception as error:
            replies = [error] * len(calls)
        for call, reply in zip(calls, replies, strict=True):
            if not call.reply.cancelled():
                call.reply.set_result(reply)
