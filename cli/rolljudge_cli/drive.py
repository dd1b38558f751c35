"""Runs a generator of work outside any environment."""

from collections.abc import Callable
from typing import TypeVar
from uuid import uuid4

from rolljudge.work.base import Work, Working, WorkResult

T = TypeVar("T")


def drive(working: Working[T], perform: Callable[[Work, str], WorkResult]) -> T:
    """`perform` is given each piece of work as a step of its own, so `fresh` work is always done anew."""
    result = None
    while True:
        try:
            work = working.send(result)
        except StopIteration as stop:
            value: T = stop.value
            return value
        result = perform(work, uuid4().hex)
