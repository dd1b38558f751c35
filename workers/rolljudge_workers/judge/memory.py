"""Stored rulings and the throttle for a process with no Redis. They pass the same tests."""

import threading
import time
from collections import OrderedDict, deque
from collections.abc import Iterable, Mapping

from rolljudge.store.rulings import StoredReply
from rolljudge.store.throttle import LONGEST_BACK_OFF, OPERATOR_LEVEL, OUTAGE_FAILURES, Caps, Ending, Hold

_REPLIES_KEPT = 200_000
_DAY = 86_400


class MemoryRulings:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._replies: OrderedDict[str, StoredReply] = OrderedDict()
        self._claims: dict[str, str] = {}

    def claim(self, key: str, ticket: str) -> StoredReply | bool:
        with self._lock:
            if key in self._replies:
                self._replies.move_to_end(key)
                return self._replies[key]
            return self._claims.setdefault(key, ticket) == ticket

    def settle(self, key: str, ticket: str, reply: StoredReply | None) -> StoredReply | None:
        with self._lock:
            if self._claims.get(key) == ticket:
                del self._claims[key]
            if reply is not None:
                self._replies.setdefault(key, reply)
            if len(self._replies) > _REPLIES_KEPT:
                self._replies.popitem(last=False)
            return self._replies.get(key)

    def renew(self, claims: Mapping[str, str]) -> None:
        """A claim cannot outlive its process here, so it needs no lease."""


class MemoryThrottle:
    """The reasons for each rule are in `rolljudge/store/lua/throttle_*.lua`."""

    def __init__(self, caps: Caps) -> None:
        self._caps = caps
        self._lock = threading.Lock()
        self._flying: set[str] = set()
        self._starts: deque[float] = deque(maxlen=caps.requests_per_minute or 0)
        self._spent: dict[float, int] = {}
        self._until = 0.0
        self._reason = ""
        self._needs_operator = False
        self._failures = self._level = 0
        self._probe: str | None = None

    def admit(self, ticket: str, estimated_tokens: int) -> Hold | None:
        with self._lock:
            if ticket in self._flying:
                return None
            now = time.monotonic()
            if hold := self._for_health(now) or self._for_caps(now, estimated_tokens):
                return hold
            self._flying.add(ticket)
            self._starts.append(now)
            if self._level:
                self._probe = ticket
            return None

    def settle(self, ticket: str, ending: Ending) -> None:
        with self._lock:
            if ticket not in self._flying:
                return
            self._flying.remove(ticket)
            today = time.time() // _DAY
            self._spent = {today: self._spent.get(today, 0) + ending.tokens}
            if ending.kind != "answered":
                self._back_off(ending, is_probe=ticket == self._probe)
                return
            self._failures = 0
            if ticket == self._probe:
                self._level, self._probe, self._needs_operator = 0, None, False

    def renew(self, tickets: Iterable[str]) -> None:
        """A call cannot outlive its process here, so it needs no lease."""

    def pause(self, seconds: float, reason: str, needs_operator: bool) -> None:
        """There is no queue to pause. The caller hears of it through `RetryLater`."""

    def _for_health(self, now: float) -> Hold | None:
        if self._until > now:
            return Hold("operator" if self._needs_operator else "back_off", self._until - now, self._reason)
        return Hold("probing", reason=self._reason) if self._probe in self._flying else None

    def _for_caps(self, now: float, estimated_tokens: int) -> Hold | None:
        caps, count = self._caps, len(self._flying)
        if caps.tokens_per_day:
            spent = self._spent.get(time.time() // _DAY, 0)
            if spent + count * estimated_tokens >= caps.tokens_per_day:
                return Hold("tokens" if spent >= caps.tokens_per_day else "full")
        if caps.in_flight and count >= caps.in_flight:
            return Hold("full")
        if len(self._starts) == caps.requests_per_minute and self._starts[0] + 60 > now:
            return Hold("rate", self._starts[0] + 60 - now)
        return None

    def _back_off(self, ending: Ending, is_probe: bool) -> None:
        self._failures += 1
        is_outage = self._failures >= OUTAGE_FAILURES + 2 * len(self._flying)
        wait = ending.retry_after
        if is_probe or (not self._level and (is_outage or ending.kind == "blocked")):
            self._level += 1
            wait = max(wait, min(LONGEST_BACK_OFF, 2 ** (self._level - 1)))
        if ending.kind == "blocked" or self._level >= OPERATOR_LEVEL:
            self._needs_operator, self._reason = True, ending.reason
        elif not self._needs_operator:
            self._reason = ending.reason
        self._until = max(self._until, time.monotonic() + wait)
