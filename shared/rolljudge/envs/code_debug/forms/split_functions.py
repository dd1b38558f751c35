"""Splits a module in pytest's or unittest's style: each function, method and literal case is one test."""

import ast
import copy
import itertools
import math
from collections.abc import Iterator

from rolljudge import limits
from rolljudge.envs.code_debug.forms import syntax
from rolljudge.envs.code_debug.forms.fields import refusal
from rolljudge.work.code import CodeTest

_Function = ast.FunctionDef | ast.AsyncFunctionDef
_MOST_CASES = 10_000

_RUN_UNITTEST = """
def test_method():
    {owner}.setUpClass()
    {owner}({method!r}).debug()
"""
_RUN_METHOD = """
def test_method({parameters}):
    instance = {owner}()
    for name in ("setup_class", "setup_method"):
        if prepare := getattr(instance, name, None):
            prepare(*[instance.{method}] * (prepare.__code__.co_argcount - 1))
    instance.{method}({parameters})
"""


def split_functions(test: CodeTest, statements: list[ast.stmt]) -> list[CodeTest]:
    """`[test]` where there is nothing to split."""
    module = [each for each in statements if not _only_starts_tests(each, statements)]
    used = {name for statement in module for name in syntax.used_names(statement)}
    holders = [each for each in module if _holds_tests(each, used)]
    # A test function that other code calls cannot be taken out.
    if not holders or any(syntax.bound_names(holder) & used for holder in holders):
        return [test]
    shared = [each for each in module if each not in holders]
    leading = syntax.unparse(each for each in shared if each.lineno < holders[0].lineno)
    trailing = [each for each in shared if each.lineno >= holders[0].lineno]
    tests = []
    size = 0
    for holder in holders:
        above = syntax.unparse(each for each in trailing if each.lineno < holder.lineno)
        below = syntax.unparse(each for each in trailing if each.lineno >= holder.lineno)
        for name, shown, source in _cases_in(holder):
            code = "\n".join(filter(None, [leading, above, source, below]))
            if (size := size + len(code)) > limits.TASK_BYTES:
                raise refusal("its test functions share too much code. Move that code to `setup`.")
            description = f"{test.description} ({name})" if test.description else shown
            tests.append(CodeTest(description=description, code=code, hidden=test.hidden))
    is_unchanged = len(tests) == 1 and tests[0].code == syntax.unparse(statements)
    return [test] if is_unchanged else tests


def _only_starts_tests(statement: ast.stmt, module: list[ast.stmt]) -> bool:
    if isinstance(statement, ast.ImportFrom):
        return statement.module == "solution" and not any(alias.asname for alias in statement.names)
    if isinstance(statement, ast.Expr) and isinstance(call := statement.value, ast.Call) and not call.args:
        called = ast.unparse(call.func)
        is_test = called.startswith("test_") and any(
            _is_test(each) and called in syntax.bound_names(each) for each in module
        )
        return is_test or called in ("unittest.main", "pytest.main")
    return syntax.is_main_block(statement)


def _holds_tests(statement: ast.stmt, used: set[str]) -> bool:
    if isinstance(statement, ast.ClassDef):
        is_suite = statement.name.startswith("Test") or _is_unittest(statement)
        return is_suite and statement.name not in used and any(map(_is_test, statement.body))
    return _is_test(statement) and not any(name[4:5] != "_" for name in syntax.bound_names(statement))


def _is_test(statement: ast.stmt) -> bool:
    return (
        isinstance(statement, syntax.FUNCTIONS)
        and statement.name.startswith("test")
        and "fixture" not in map(_decorator_name, statement.decorator_list)
    )


def _is_unittest(owner: ast.ClassDef) -> bool:
    return any(ast.unparse(base).endswith("TestCase") for base in owner.bases)


def _decorator_name(decorator: ast.expr) -> str:
    return ast.unparse(decorator.func if isinstance(decorator, ast.Call) else decorator).rpartition(".")[2]


def _cases_in(holder: ast.stmt) -> Iterator[tuple[str, str, str]]:
    """Each test's name, the source that describes it, and the source that runs it."""
    members = holder.body if isinstance(holder, ast.ClassDef) else [holder]
    for member in members:
        if isinstance(member, syntax.FUNCTIONS) and _is_test(member):
            cases = _literal_cases(member)
            for number, case in enumerate(cases):
                name = f"{member.name}[{number}]" if len(cases) > 1 else member.name
                shown = ast.unparse(case)
                yield name, shown, _as_function(holder, case) if isinstance(holder, ast.ClassDef) else shown


def _as_function(owner: ast.ClassDef, method: _Function) -> str:
    """The sandbox calls functions only, so a method gets one that calls it."""
    alone, bare = copy.copy(owner), copy.copy(method)
    marks = [each for each in [*owner.decorator_list, *method.decorator_list] if _is_parametrize(each)]
    alone.decorator_list = [each for each in owner.decorator_list if each not in marks]
    bare.decorator_list = [each for each in method.decorator_list if each not in marks]
    alone.body = [*(each for each in owner.body if not _is_test(each)), bare]
    parameters = ", ".join(argument.arg for argument in method.args.args[1:])
    template = _RUN_UNITTEST if _is_unittest(owner) else _RUN_METHOD
    caller = template.format(owner=owner.name, method=method.name, parameters=parameters)
    return ast.unparse(alone) + "".join(f"\n@{ast.unparse(mark)}" for mark in marks) + caller


def _is_parametrize(decorator: ast.expr) -> bool:
    return _decorator_name(decorator) == "parametrize"


def _literal_cases(function: _Function) -> list[_Function]:
    if {"skip", "xfail", "expectedFailure"} & set(map(_decorator_name, function.decorator_list)):
        return []
    choices = [_one_case_each(decorator) for decorator in function.decorator_list]
    if math.prod(map(len, choices)) > _MOST_CASES:
        return [function]
    cases = []
    for decorators in itertools.product(*choices):
        cases.append(copy.copy(function))
        cases[-1].decorator_list = list(decorators)
    return cases


def _one_case_each(decorator: ast.expr) -> list[ast.expr]:
    match decorator:
        case ast.Call(func=mark, args=[names, ast.List(elts=cases) | ast.Tuple(elts=cases)]) if (
            _is_parametrize(decorator) and not any(isinstance(case, ast.Starred) for case in cases)
        ):
            options = [each for each in decorator.keywords if each.arg != "ids"]
            return [ast.Call(mark, [names, ast.List([case], ast.Load())], options) for case in cases]
    return [decorator]
