"""Gives every task an id, whatever form it came in."""

from collections.abc import Mapping
from hashlib import sha256
from typing import Any

from rolljudge.core import limits
from rolljudge.core.environment import AnyEnvironment, Task, TaskT
from rolljudge.core.plain_json import checked_json, model_json


def digest(text: str | bytes) -> str:
    return sha256(text.encode() if isinstance(text, str) else text).hexdigest()[:32]


def read_task(env: AnyEnvironment, row: Mapping[str, Any]) -> Task:
    """Raises `InvalidInput` or `TooLarge`."""
    checked_json(row, "task", limits.TASK_BYTES)
    task: Task = env.read_task(row)
    return with_id(task)


def with_id(task: TaskT) -> TaskT:
    if task.task_id:
        return task
    return task.model_copy(update={"task_id": f"task_{digest(model_json(task))[:16]}"})
