"""Wakes whoever waits on a record, from the one stream reader of this process."""

import asyncio
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from redis import RedisError
from redis.asyncio import Redis

from rolljudge.store.events import EventReader

Listener = Callable[[str], None]

_RECONNECT_SECONDS = 0.25


class Waiters:
    """A wake-up only means "read the record again", so a spare one is harmless."""

    def __init__(self, redis: Redis) -> None:
        self._redis = redis
        self._listeners: defaultdict[str, set[Listener]] = defaultdict(set)
        self.released = False

    def add(self, record_id: str, listener: Listener) -> None:
        self._listeners[record_id].add(listener)

    def remove(self, record_id: str, listener: Listener) -> None:
        self._listeners[record_id].discard(listener)
        if not self._listeners[record_id]:
            del self._listeners[record_id]

    @contextmanager
    def watch(self, record_id: str) -> Iterator[asyncio.Event]:
        woken = asyncio.Event()

        def wake(_: str) -> None:
            woken.set()

        self.add(record_id, wake)
        try:
            yield woken
        finally:
            self.remove(record_id, wake)

    def release(self) -> None:
        """End every wait, for a shutdown."""
        self.released = True
        self._wake(list(self._listeners))

    async def follow(self) -> None:
        reader = EventReader(self._redis)
        while True:
            try:
                news = await reader.next()
            except RedisError:
                await asyncio.sleep(_RECONNECT_SECONDS)
                reader = EventReader(self._redis)
            else:
                self._wake(list(self._listeners) if news.incomplete else news.finished_ids)

    def _wake(self, record_ids: list[str]) -> None:
        for record_id in record_ids:
            for listener in self._listeners.get(record_id, ()):
                listener(record_id)
