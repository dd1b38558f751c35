"""APPS and verl: `inputs` and `outputs`, for a program or, with `fn_name`, for a function."""

import json
import re
from contextlib import suppress
from typing import Any

from pydantic import AliasChoices, Field

from rolljudge.envs.code_debug.forms.fields import ForeignRow, MaybeEncoded, Prose, decoded, refusal
from rolljudge.envs.code_debug.models import CodeTask

_DECIMAL = re.compile(r"\d\.\d")
_INTEGER = re.compile(r"-?\d{1,18}")
_TOLERANCE = 1e-6

# These problems come from judges that import such names for every solution.
_PREAMBLE = (
    "import bisect, collections, functools, heapq, itertools, math, re, string, sys; "
    "from typing import *; from collections import *; from functools import cache, lru_cache, reduce; "
    "from bisect import *; from heapq import *; from itertools import *; from functools import cmp_to_key; "
    "from math import ceil, comb, factorial, floor, gcd, inf, isqrt, lcm, log, log2, prod, sqrt"
)
_AS_JSON = """\
def as_json(actual, like, tolerance):
    "The answers were stored as JSON, which has no tuples, only text keys, and rounded floats."
    if isinstance(actual, (list, tuple)):
        if not isinstance(like, list) or len(like) != len(actual):
            return list(actual)
        return [as_json(item, other, tolerance) for item, other in zip(actual, like)]
    if isinstance(actual, dict) and isinstance(like, dict):
        items = [(str(key) if type(key) is int else key, value) for key, value in actual.items()]
        return {key: as_json(value, like.get(key), tolerance) for key, value in items}
    if type(like) is float and type(actual) in (int, float):
        scale = 1 if like.is_integer() else max(1, abs(like))
        return like if abs(actual - like) <= tolerance * scale else actual
    return actual

def unwrapped(actual, like, tolerance):
    "Many rows wrap each answer in a list, and nothing says which."
    return like if as_json(actual, [like], tolerance) == [like] else as_json(actual, like, tolerance)
"""


class AppsRow(ForeignRow):
    description: Prose = Field("", validation_alias=AliasChoices("question", "problem", "prompt"))
    starter_code: str = ""
    solutions: MaybeEncoded[tuple[str, ...]] = ()
    inputs: MaybeEncoded[list[Any]]
    outputs: MaybeEncoded[list[Any]]
    fn_name: str | None = None
    cpu_seconds: Any = 10
    """This and the memory are what verl allows."""
    memory_mb: Any = 1024
    float_tolerance: float = Field(_TOLERANCE, ge=0)

    def read(self) -> CodeTask:
        if len(self.inputs) != len(self.outputs):
            raise refusal(f"it has {len(self.inputs)} inputs but {len(self.outputs)} outputs")
        fields = self._calls(self.fn_name) if self.fn_name else self._runs()
        return self.as_task(
            description=self.description,
            buggy_code=self.starter_code,
            reference_code=next(iter(self.solutions), ""),
            **fields,
        )

    def _runs(self) -> dict[str, Any]:
        tests = []
        for given, expected in zip(map(_as_text, self.inputs), map(_as_text, self.outputs), strict=True):
            inexact = "float_tolerance" in self.model_fields_set or _DECIMAL.search(expected)
            tolerance = self.float_tolerance if inexact else None
            tests.append({"stdin": given, "stdout": expected, "float_tolerance": tolerance})
        return {"tests": tests}

    def _calls(self, name: str) -> dict[str, Any]:
        if not name.isidentifier():
            raise refusal("fn_name must be the name of a function")
        # verl writes each argument as a line of JSON, and each answer as JSON.
        as_lines = all(isinstance(given, str) for given in self.inputs)
        answers = [_from_json(each) for each in self.outputs] if as_lines else self.outputs
        wrapped = not as_lines and all(isinstance(each, list) and len(each) == 1 for each in answers)
        compare = "unwrapped" if wrapped else "as_json"
        tests = []
        for given, answer in zip(self.inputs, answers, strict=True):
            call = f"{name}({', '.join(map(repr, _arguments(given)))})"
            expected = answer[0] if wrapped else answer
            check = f"assert {compare}({call}, expected, {self.float_tolerance}) == expected"
            tests.append(
                {
                    "description": f"{call} returns {expected!r}"[:1000],
                    "code": f"expected = {expected!r}\n{check}",
                }
            )
        return {
            "tests": tests,
            "entry_points": [name],
            "solution_class": "Solution",
            "preamble": _PREAMBLE,
            "setup": _AS_JSON,
        }


def _as_text(value: Any) -> str:
    return "\n".join(map(str, value)) + "\n" if isinstance(value, list) else str(value)


def _from_json(value: Any) -> Any:
    with suppress(ValueError, TypeError):
        return json.loads(value)
    return value


def _arguments(given: Any) -> list[Any]:
    if isinstance(given, str):
        lines = [line for line in given.split("\n") if line.strip()]
        return list(decoded(f"[{','.join(lines)}]", "with fn_name, an input"))
    return [_with_integer_keys(each) for each in (given if isinstance(given, list) else [given])]


def _with_integer_keys(argument: Any) -> Any:
    """As APPS's own checker does, since JSON turned them into text."""
    if isinstance(argument, dict) and all(map(_INTEGER.fullmatch, argument)):
        return {int(key): value for key, value in argument.items()}
    return argument
