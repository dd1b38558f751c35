"""Tells a row's form, and keeps the tests that are real."""

from collections.abc import Iterator, Mapping
from typing import Any

from rolljudge.envs.code_debug.forms import syntax
from rolljudge.envs.code_debug.forms.apps import AppsRow
from rolljudge.envs.code_debug.forms.asserts import AssertsRow
from rolljudge.envs.code_debug.forms.fields import decoded, hide_later_half, refusal
from rolljudge.envs.code_debug.forms.humaneval import HumanEvalRow
from rolljudge.envs.code_debug.forms.reach import Reach
from rolljudge.envs.code_debug.forms.split_functions import split_functions
from rolljudge.envs.code_debug.models import CodeTask
from rolljudge.errors import validate
from rolljudge.work.code import CodeTest

_WRAPPERS = ("reward_model", "ground_truth", "input_output")
_FORMS: dict[str, type[AssertsRow | HumanEvalRow | AppsRow]] = {
    "test_list": AssertsRow,
    "assert_case": AssertsRow,
    "test": HumanEvalRow,
    "inputs": AppsRow,
}
_TELLING_FIELDS = {
    "tests",
    "buggy_code",
    "entry_point",
    "entry_points",
    "test_list",
    "assert_case",
    "input_output",
}


def recognises(row: Mapping[str, Any]) -> bool:
    if not _TELLING_FIELDS.isdisjoint(row) or ("inputs" in row and "outputs" in row):
        return True
    # A question of another kind may come with a ground truth too, such as "42".
    truths = (row[name] for name in _WRAPPERS if name in row)
    return any(isinstance(each, dict | list) or str(each).lstrip(' \n"')[:1] in ("{", "[") for each in truths)


def read_task(row: Mapping[str, Any]) -> CodeTask:
    row = _without_nulls(row)
    try:
        return _read(row if "tests" in row else _unwrap(row))
    except RecursionError:
        raise refusal("its code or data nests too deeply") from None


def _without_nulls(fields: Any) -> Any:
    """Data frames fill the columns that a row lacks with null."""
    if not isinstance(fields, Mapping):
        return fields
    return {name: value for name, value in fields.items() if value is not None}


def _read(row: Mapping[str, Any]) -> CodeTask:
    form = (
        None if "tests" in row else next((_FORMS[name] for name in _FORMS if row.get(name) is not None), None)
    )
    if form:
        # APPS writes a missing list as an empty text.
        filled = {name: value for name, value in row.items() if value not in (None, "")}
        task = validate(form, filled, "task").read()
        return task.model_copy(update={"tests": hide_later_half(_real_tests(task))})
    lists = {name: _as_list(name, row[name]) for name in ("tests", "entry_points") if name in row}
    task = validate(CodeTask, {**row, **lists}, "task")
    for name in ("preamble", "signature"):
        if code := getattr(task, name):
            syntax.check_compiles(code.rstrip() + " pass" * (name == "signature"), name)
    return task.model_copy(update={"tests": _real_tests(task)})


def _as_list(name: str, value: Any) -> Any:
    """A cell of a table can hold only text."""
    if name == "entry_points" and isinstance(value, str) and not value.lstrip().startswith("["):
        return value.replace(",", " ").split()
    items = decoded(value, name)
    return list(map(_without_nulls, items)) if isinstance(items, list) else items


def _unwrap(row: Mapping[str, Any]) -> Mapping[str, Any]:
    """Lift a ground truth's fields beside those of its row."""
    fields = dict(row)
    for name in _WRAPPERS:
        if fields.get(name) is None:
            continue
        if fields[name] == "":
            raise refusal(f"{name} is empty, so it has no test")
        truth = decoded(fields.pop(name), name)
        if isinstance(truth, list) and all(isinstance(each, str) for each in truth):
            truth = {"assert_case": truth}
        elif isinstance(truth, list) and all(isinstance(each, dict) and "output" in each for each in truth):
            truth = {f"{key}s": [each.get(key, "") for each in truth] for key in ("input", "output")}
        if not isinstance(truth, dict):
            raise refusal(f"{name} must hold `inputs` and `outputs`, `assert_case`, or a task")
        if "tests" in truth:
            return {key: fields[key] for key in ("task_id",) if key in fields} | truth
        fields |= truth
    if isinstance(fields.get("prompt"), list) and "test" in fields:
        del fields["prompt"]
    return fields


def _real_tests(task: CodeTask) -> tuple[CodeTest, ...]:
    tests = tuple(_split_and_sift(task))
    if tests:
        return tests
    raise refusal(
        f"no test depends on the submission. A test must call one of {list(task.entry_points)}, "
        "and constant asserts do not count."
    )


def _split_and_sift(task: CodeTask) -> Iterator[CodeTest]:
    entry_points = set(task.entry_points)
    reach = None
    if task.setup:
        syntax.check_compiles(task.setup, "setup")
    for number, test in enumerate(task.tests, 1):
        if test.code is None:
            yield test
            continue
        syntax.check_compiles(test.code, f"test {number}")
        if not entry_points:
            raise refusal(f"test {number} has code, so `entry_points` must list the names that it calls")
        if syntax.plainly_calls(test.code, entry_points):
            yield test
            continue
        if reach is None:
            reach = Reach(entry_points)
            reach.follow(syntax.parse(task.setup, "setup"))
        statements = syntax.parse(test.code, f"test {number}")
        for part in split_functions(test, statements):
            if reach.follow(statements if part is test else syntax.parse(part.code or "", "a test")):
                yield part
