"""Refuses values that Python's JSON reader takes but that could not be stored or sent back."""

import json
from typing import Any

from rolljudge import limits
from rolljudge.errors import InvalidInput


def checked_json(value: object, what: str) -> bytes:
    """`value` as compact UTF-8 JSON. Raises `InvalidInput` for deep nesting, NaN or a lone surrogate."""
    level: list[Any] = [value]
    for _ in range(limits.NESTING_DEPTH + 1):
        containers = [each.values() if isinstance(each, dict) else each for each in level if _nests(each)]
        level = [child for container in containers for child in container]
        if not level:
            break
    else:
        raise InvalidInput(
            f"invalid_{what}", f"Invalid {what}: it nests deeper than {limits.NESTING_DEPTH} levels"
        )
    try:
        return json.dumps(value, ensure_ascii=False, allow_nan=False, separators=(",", ":")).encode()
    except UnicodeEncodeError:
        problem = "it holds a lone surrogate, which is not text"
    except ValueError:
        problem = "it holds NaN or Infinity, which JSON cannot"
    raise InvalidInput(f"invalid_{what}", f"Invalid {what}: {problem}")


def _nests(value: object) -> bool:
    return isinstance(value, dict | list)
