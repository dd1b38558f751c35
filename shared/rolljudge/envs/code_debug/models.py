"""What `code_debug` takes and shows."""

from typing import Annotated

from pydantic import Field

from rolljudge import limits
from rolljudge.environment import Action, Observation, State, Task
from rolljudge.work.code import CodeTest, Verdict

_Name = Annotated[str, Field(pattern=r"^[^\W\d]\w*$", max_length=limits.ID_CHARS)]


class CodeTask(Task):
    difficulty: str | None = Field(None, max_length=limits.ID_CHARS)
    description: str = ""
    buggy_code: str = ""
    """What the policy starts from."""
    reference_code: str = ""
    """A right answer. Only `rolljudge tasks check` and the demo use it."""
    entry_points: tuple[_Name, ...] = Field((), max_length=100)
    """The names in the tests that resolve to the submission."""
    setup: str = ""
    """Imports and helpers for the tests. The submission cannot see or replace them."""
    preamble: str = ""
    """Imports and helpers that the submission may use without repeating them."""
    signature: str = ""
    """A `def` line. With it, a submission may be that function's body alone."""
    solution_class: _Name | None = None
    """A class whose methods may stand in for the entry points."""
    max_steps: int = Field(5, ge=1, le=limits.EPISODE_STEPS)
    cpu_seconds: float = Field(2.0, gt=0, le=60)
    """For each test."""
    memory_mb: int = Field(256, ge=16, le=8192)
    tests: tuple[CodeTest, ...] = Field(min_length=1)


class DebugAction(Action):
    code: str = Field(max_length=limits.CODE_CHARS)
    """The fixed Python code, alone or within a chat reply."""


class ShownVerdict(Verdict):
    """For a hidden test, `status` is only `passed` or `failed`, and there is no detail."""

    description: str
    passed: bool
    hidden: bool


class DebugState(State):
    tests_passed: int = 0
    verdicts: tuple[ShownVerdict, ...] = ()
    """Of the last attempt."""


class DebugObservation(Observation):
    task_id: str
    difficulty: str | None
    description: str
    buggy_code: str
    entry_points: tuple[str, ...]
    """The names that the code must define. With none, it is a program that reads standard input."""
    test_descriptions: tuple[str, ...]
    tests_passed: int
    tests_total: int
    verdicts: tuple[ShownVerdict, ...]
    """One for each test, from the last attempt."""
    attempts_remaining: int
