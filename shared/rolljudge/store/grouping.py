"""Sends the script calls of many threads together, as `pipelining` does for an event loop."""

import threading
from dataclasses import dataclass, field
from typing import Any

from redis import Redis


@dataclass(slots=True)
class _Call:
    command: tuple[Any, ...]
    woken: threading.Event = field(default_factory=threading.Event)
    is_answered: bool = False
    reply: Any = None


class GroupingRedis(Redis):
    """Each system call hands the interpreter to another thread, which with hundreds of them is the main cost.

    One thread at a time sends all the calls that have gathered, and then passes that duty on.
    """

    def __init__(self, plain: Redis) -> None:
        super().__init__(connection_pool=plain.connection_pool)
        self._plain = plain
        self._gathering = threading.Lock()
        self._calls: list[_Call] = []

    def execute_command(self, *args: Any, **options: Any) -> Any:
        if args[0] != "EVALSHA":
            return self._plain.execute_command(*args, **options)  # type: ignore[no-untyped-call]
        call = _Call(args)
        with self._gathering:
            self._calls.append(call)
            is_first = len(self._calls) == 1
        if not is_first:
            call.woken.wait()
        if not call.is_answered:
            self._send_gathered()
        if isinstance(call.reply, Exception):
            raise call.reply
        return call.reply

    def _send_gathered(self) -> None:
        calls = self._calls.copy()
        pipeline = self._plain.pipeline(transaction=False)
        for call in calls:
            pipeline.execute_command(*call.command)  # type: ignore[no-untyped-call]
        try:
            replies = pipeline.execute(raise_on_error=False)
        except Exception as error:
            replies = [error] * len(calls)
        for call, reply in zip(calls, replies, strict=True):
            call.reply, call.is_answered = reply, True
        with self._gathering:
            del self._calls[: len(calls)]
            next_sender = self._calls[:1]
        for call in (*next_sender, *calls):
            call.woken.set()
