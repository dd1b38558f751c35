"""Reads a row as a task."""

from collections.abc import Mapping
from typing import Any

from rolljudge.envs.code_debug.models import CodeTask
from rolljudge.errors import validate


def recognises(row: Mapping[str, Any]) -> bool:
    return "tests" in row


def read_task(row: Mapping[str, Any]) -> CodeTask:
    return validate(CodeTask, row, "task")
