"""Compares what a program printed with what a test expects."""

import math
import re
from itertools import zip_longest

from rolljudge.work.code import Verdict

_SHOWN_CHARS = 600
_NUMBER = re.compile(r"[-+]?(?:[0-9]+(?:\.[0-9]*)?|\.[0-9]+)(?:[eE][-+]?[0-9]+)?")
_INTEGER = re.compile(r"[-+]?[0-9]+")
_TRAILING = " \t\r\f\v"


def compare_output(actual: str, expected: str, tolerance: float | None) -> Verdict:
    """Whitespace at the end of a line, and blank lines at the end, do not count."""
    if actual != expected:
        for number, (got, wanted) in enumerate(zip_longest(_lines(actual), _lines(expected)), 1):
            if got != wanted and not _is_near(got, wanted, tolerance):
                return Verdict(
                    status="failed",
                    message=f"Line {number} of the output: expected {_quote(wanted)}, got {_quote(got)}",
                    expected=_clip(expected),
                    actual=_clip(actual),
                )
    return Verdict(status="passed")


def _lines(text: str) -> list[str]:
    text = text.rstrip(_TRAILING + "\n")
    return [line.rstrip(_TRAILING) for line in text.split("\n")] if text else []


def _is_near(got: str | None, wanted: str | None, tolerance: float | None) -> bool:
    if tolerance is None or got is None or wanted is None:
        return False
    pairs = zip_longest(got.split(), wanted.split(), fillvalue="")
    return all(word == other or _is_near_number(word, other, tolerance) for word, other in pairs)


def _is_near_number(got: str, wanted: str, tolerance: float) -> bool:
    if not (_NUMBER.fullmatch(got) and _NUMBER.fullmatch(wanted)):
        return False
    if not _INTEGER.fullmatch(wanted):
        return math.isfinite(float(got)) and math.isclose(
            float(got), float(wanted), rel_tol=tolerance, abs_tol=tolerance
        )
    # A relative tolerance would accept a large integer that is off by one.
    is_exact_as_float = abs(float(wanted)) < 2**53
    return is_exact_as_float and not _INTEGER.fullmatch(got) and abs(float(got) - float(wanted)) <= tolerance


def _quote(line: str | None) -> str:
    return "the end of the output" if line is None else repr(_clip(line))


def _clip(text: str) -> str:
    clipped = text if len(text) <= _SHOWN_CHARS else f"{text[:_SHOWN_CHARS]}..."
    return clipped.encode(errors="replace").decode()
