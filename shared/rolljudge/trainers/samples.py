"""Reads what trainers hand over: a label that names a task, and a completion."""

import json
from collections.abc import Mapping
from typing import Any

from rolljudge.envs.code_debug import CodeTask
from rolljudge.errors import InvalidInput
from rolljudge.models import EnvInfo

DEFAULT_ENV = "code_debug"

_PUBLIC_TEST_COLUMNS = {"test", "test_list", "assert_case", "input_output", "reward_model", "ground_truth"}


def task_of_label(label: Any) -> dict[str, Any]:
    """`task_id` or `task` for a step body. A label is a task's id, or a task as an object or as JSON text."""
    label = _plain(label)
    if isinstance(label, str) and label.lstrip().startswith(("{", "[")):
        try:
            label = json.loads(label)
        except (ValueError, RecursionError) as error:
            raise InvalidInput(
                "invalid_task", f"Invalid task: it starts as JSON, but is not: {error}"
            ) from None
    if isinstance(label, list | tuple) and label:
        return {"task": {"ground_truth": label}}
    if isinstance(label, Mapping):
        task = _filled(label)
        if isinstance(tests := task.get("tests"), list):
            task["tests"] = [_filled(test) if isinstance(test, Mapping) else test for test in tests]
        return task if task.keys() in ({"task_id"}, {"task"}) else {"task": task}
    if type(label) is int or (isinstance(label, str) and label.strip()):
        return {"task_id": str(label).strip()}
    raise InvalidInput("invalid_task", "The sample names no task. Label it with a task's id, or with a task.")


def task_of_row(env: str, row: Mapping[str, Any]) -> dict[str, Any]:
    """The same for a data set's row: its `task`, its own tests, its `task_id`, or else the row itself."""
    row = _filled(row)
    if "task" in row:
        return task_of_label(row["task"])
    if env == DEFAULT_ENV and "tests" in row:
        return task_of_label({name: row[name] for name in CodeTask.model_fields if name in row})
    if env == DEFAULT_ENV and not _PUBLIC_TEST_COLUMNS.isdisjoint(row):
        return task_of_label(row)
    if "task_id" in row:
        return task_of_label(row["task_id"])
    if fields := {name: value for name, value in row.items() if name != "prompt"}:
        return task_of_label(fields)
    raise InvalidInput(
        "invalid_task", "The row names no task. Give the data set a `task_id` or `task` column."
    )


def text_of(completion: Any) -> str:
    """Of a conversation, only the model's last message is its answer."""
    if isinstance(completion, list):
        said = [message for message in completion if message.get("role") == "assistant"]
        completion = (said[-1].get("content") if said else None) or ""
    if isinstance(completion, list):
        completion = "".join(part.get("text", "") for part in completion)
    if not isinstance(completion, str):
        raise InvalidInput("invalid_action", "A completion is a string, or a list of chat messages.")
    # A model can write half a surrogate pair, and must not escape its score by that.
    return completion.encode(errors="replace").decode()


def action_of(env: EnvInfo, text: str) -> dict[str, str] | None:
    """None for a text past the environment's limit. That is the policy's own doing, so it earns 0."""
    if env.text_field is None:
        raise InvalidInput(
            "invalid_env",
            f"A completion cannot be an action of {env.name}: it needs exactly one required field.",
        )
    limit = env.action_schema["properties"].get(env.text_field, {}).get("maxLength", len(text))
    return {env.text_field: text} if len(text) <= limit else None


def _filled(row: Mapping[str, Any]) -> dict[str, Any]:
    """Arrow gives every row every column, and fills the gaps with null."""
    return {name: _plain(value) for name, value in row.items() if value is not None}


def _plain(value: Any) -> Any:
    return value.tolist() if hasattr(value, "tolist") else value
