"""Runs a submission against its task's tests."""

import json
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from rolljudge.environment import Environment, Outcome, Progress
from rolljudge.envs.code_debug import forms
from rolljudge.envs.code_debug.feedback import clip, describe_tests, show_verdicts
from rolljudge.envs.code_debug.models import CodeTask, DebugAction, DebugObservation, DebugState
from rolljudge.envs.code_debug.submission import program_of
from rolljudge.work.base import Working
from rolljudge.work.code import Verdict, run

_NO_CODE = Verdict(status="not_run", message="The submission holds no code.")
_DESCRIPTION_BYTES = 64_000
_CODE_BYTES = 256_000
_SUMMARY_BYTES = 200


class CodeDebug(Environment[CodeTask, DebugState, DebugAction]):
    """Fix buggy Python. The reward is the share of tests that pass."""

    name = "code_debug"
    task_model = CodeTask
    state_model = DebugState
    action_model = DebugAction
    observation_model = DebugObservation
    needs = ("sandbox",)

    def step(self, task: CodeTask, state: DebugState, action: DebugAction) -> Working[Outcome[DebugState]]:
        verdicts = [_NO_CODE] * len(task.tests)
        if program := program_of(action.code, task):
            # Visible tests run first, so that their feedback cannot carry a hidden test's input.
            order = sorted(range(len(task.tests)), key=lambda index: task.tests[index].hidden)
            report = yield from run(
                program,
                tuple(task.tests[index] for index in order),
                entry_points=task.entry_points,
                setup=task.setup,
                cpu_seconds=task.cpu_seconds,
                memory_mb=task.memory_mb,
            )
            for index, verdict in zip(order, report.verdicts, strict=True):
                verdicts[index] = verdict
        passed = sum(verdict.status == "passed" for verdict in verdicts)
        state = DebugState(tests_passed=passed, verdicts=show_verdicts(task.tests, verdicts))
        return Outcome(state, reward=passed / len(verdicts), done=passed == len(verdicts))

    def observe(self, task: CodeTask, state: DebugState, progress: Progress) -> DebugObservation:
        return DebugObservation(
            task_id=task.task_id,
            difficulty=task.difficulty,
            description=clip(task.description, _DESCRIPTION_BYTES),
            buggy_code=clip(task.buggy_code, _CODE_BYTES),
            entry_points=task.entry_points,
            test_descriptions=describe_tests(task.tests),
            tests_passed=state.tests_passed,
            tests_total=len(task.tests),
            verdicts=state.verdicts,
            attempts_remaining=progress.attempts_remaining,
        )

    def max_steps(self, task: CodeTask) -> int:
        return task.max_steps

    def builtin_tasks(self) -> Iterator[CodeTask]:
        for file in sorted(Path(__file__).parent.glob("tasks/*/*.json"), key=lambda file: file.name):
            yield self.read_task(json.loads(file.read_bytes()))

    def recognises(self, row: Mapping[str, Any]) -> bool:
        return forms.recognises(row)

    def read_task(self, row: Mapping[str, Any]) -> CodeTask:
        return forms.read_task(row)

    def summarise(self, task: CodeTask) -> dict[str, Any]:
        return {
            "difficulty": task.difficulty,
            "description": clip(task.description, _SUMMARY_BYTES),
            "tests_total": len(task.tests),
        }
