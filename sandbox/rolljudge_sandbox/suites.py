"""Keeps tests as a tester compiled them, since a task comes back for every rollout."""

import threading
from collections import OrderedDict
from typing import NamedTuple, TypeAlias

Sources: TypeAlias = tuple[str, tuple[str, ...], tuple[str, ...]]
"""`setup`, the tests and the entry points. All of it is the key, so that one task's code cannot affect another's."""

_CAPACITY_BYTES = 32 * 2**20


class Compiled(NamedTuple):
    data: bytes
    is_inert: bool


class SuiteCache:
    """The worker never opens the compiled bytes: only a later tester does."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._compiled: OrderedDict[Sources, Compiled] = OrderedDict()
        self._bytes = 0

    def get(self, sources: Sources) -> Compiled | None:
        with self._lock:
            compiled = self._compiled.get(sources)
            if compiled:
                self._compiled.move_to_end(sources)
            return compiled

    def put(self, sources: Sources, compiled: Compiled) -> None:
        with self._lock:
            if sources not in self._compiled:
                self._compiled[sources] = compiled
                self._bytes += _size(sources, compiled)
            while self._bytes > _CAPACITY_BYTES:
                self._bytes -= _size(*self._compiled.popitem(last=False))


def _size(sources: Sources, compiled: Compiled) -> int:
    return len(sources[0]) + sum(map(len, sources[1])) + len(compiled.data)
