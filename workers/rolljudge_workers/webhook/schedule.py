"""When a delivery is tried again."""

import random
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime

RETRIES = 40
"""With `delay`, these span more than 29 hours."""

_LONGEST_BACK_OFF = 3600
_LONGEST_RETRY_AFTER = 86_400


def delay(retries: int, retry_after: str | None = None) -> float:
    """Seconds to wait after a failure, given how many came before it."""
    back_off = min(2.0**retries, _LONGEST_BACK_OFF) * random.uniform(1, 1.2)
    return max(back_off, min(_seconds(retry_after or ""), _LONGEST_RETRY_AFTER))


def _seconds(retry_after: str) -> float:
    try:
        if retry_after.isdecimal():
            return float(retry_after)
        return (parsedate_to_datetime(retry_after) - datetime.now(UTC)).total_seconds()
    except (ValueError, TypeError, OverflowError):
        return 0
