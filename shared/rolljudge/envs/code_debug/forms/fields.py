"""What the readers of all forms share."""

import json
from collections.abc import Sequence
from typing import Annotated, Any, TypeVar

from pydantic import AliasChoices, BeforeValidator, ConfigDict, Field

from rolljudge.envs.code_debug.models import CodeTask
from rolljudge.errors import InvalidInput, validate
from rolljudge.frozen import Record
from rolljudge.plain_json import checked_json
from rolljudge.work.code import CodeTest

T = TypeVar("T")


def refusal(cause: str) -> InvalidInput:
    return InvalidInput("invalid_task", f"Invalid task: {cause}")


def decoded(value: Any, what: str) -> Any:
    """Data sets and spreadsheets hold lists and objects as JSON text, some of them twice over."""
    if not isinstance(value, str):
        return value
    try:
        while isinstance(value, str):
            value = json.loads(value)
    except (ValueError, RecursionError) as error:
        raise refusal(f"{what} is text, but not JSON: {error}") from None
    checked_json(value, "task")
    return value


def _users_turns(prompt: Any) -> Any:
    """verl keeps a prompt as a list of chat messages."""
    if isinstance(prompt, list):
        turns = [each for each in prompt if isinstance(each, dict) and each.get("role") == "user"]
        return "\n\n".join(str(turn.get("content", "")) for turn in turns)
    return prompt


Prose = Annotated[str, BeforeValidator(_users_turns)]
MaybeEncoded = Annotated[T, BeforeValidator(lambda value, info: decoded(value, info.field_name))]


class ForeignRow(Record):
    """A row of a public set. Its other columns are ignored, but our own limits may be added to it."""

    model_config = ConfigDict(coerce_numbers_to_str=True)

    task_id: str = Field("", validation_alias=AliasChoices("task_id", "problem_id", "question_id", "id"))
    difficulty: str | None = None
    max_steps: Any = None
    cpu_seconds: Any = None
    memory_mb: Any = None

    def as_task(self, **fields: Any) -> CodeTask:
        shared = {
            name: value for name in ForeignRow.model_fields if (value := getattr(self, name)) is not None
        }
        if not fields["tests"]:
            raise refusal("it has no test that depends on the submission. Constant asserts do not count.")
        return validate(CodeTask, shared | fields, "task")


def hide_later_half(tests: Sequence[CodeTest]) -> tuple[CodeTest, ...]:
    """Public sets hide nothing. At least one test must be hidden, or a table of the feedback would pass."""
    visible = min((len(tests) + 1) // 2, len(tests) - 1)
    return (*tests[:visible], *(test.model_copy(update={"hidden": True}) for test in tests[visible:]))
