"""Stops every worker of a queue from claiming steps for a while."""

from dataclasses import dataclass

from redis import Redis

from rolljudge.store.scripts import PREFIX, lua
from rolljudge.work.base import Queue


@dataclass(frozen=True)
class Pause:
    seconds: float
    reason: str


def pause(redis: Redis, queue: Queue, seconds: float, reason: str, needs_operator: bool = False) -> None:
    """Pause `queue`, unless it is already paused for longer.

    With `needs_operator`, `/ready` shows the reason until `resolve`, or a minute past the pause's end.
    That carries it across the gaps in which workers probe.
    """
    redis.eval(lua("pause"), 0, PREFIX, queue, max(1, round(seconds * 1000)), reason, int(needs_operator))


def paused(redis: Redis, queue: Queue) -> Pause | None:
    key = f"{PREFIX}pause:{queue}"
    reads = redis.pipeline()
    reads.pttl(key)
    reads.get(key)
    milliseconds, reason = reads.execute()
    return Pause(milliseconds / 1000, reason) if reason is not None else None


def resolve(redis: Redis, queue: Queue) -> None:
    """Say that what needed an operator works again."""
    redis.delete(f"{PREFIX}trouble:{queue}")
