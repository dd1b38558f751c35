"""Refuses values that Python's JSON reader takes but that could not be stored or sent back."""

import json
from typing import Any

from rolljudge import limits
from rolljudge.errors import InvalidInput, TooLarge


def checked_json(value: object, what: str, most_bytes: int = limits.BODY_BYTES) -> bytes:
    """`value` as compact UTF-8 JSON. Refuses deep nesting, NaN, a lone surrogate, and more than `most_bytes`."""
    too_deep = f"it nests deeper than {limits.NESTING_DEPTH} levels"
    try:
        encoded = json.dumps(value, ensure_ascii=False, allow_nan=False, separators=(",", ":")).encode()
    except UnicodeEncodeError:
        problem = "it holds a lone surrogate, which is not text"
    except ValueError:
        problem = "it holds NaN or Infinity, which JSON cannot"
    except RecursionError:
        problem = too_deep
    else:
        if len(encoded) > most_bytes:
            raise TooLarge(f"{what}_too_large", f"The {what} may take at most {most_bytes:,} bytes as JSON.")
        if not _nests_too_deeply(value):
            return encoded
        problem = too_deep
    raise InvalidInput(f"invalid_{what}", f"Invalid {what}: {problem}")


def _nests_too_deeply(value: object) -> bool:
    level: list[Any] = [value]
    for _ in range(limits.NESTING_DEPTH + 1):
        containers = [
            each.values() if isinstance(each, dict) else each
            for each in level
            if isinstance(each, dict | list)
        ]
        if not containers:
            return False
        level = [child for container in containers for child in container]
    return True
