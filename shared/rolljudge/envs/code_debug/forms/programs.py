"""Splits a whole test program, with or without HumanEval's `check(candidate)`."""

import ast

from rolljudge.envs.code_debug.forms import syntax
from rolljudge.envs.code_debug.forms.reach import names_that_reach
from rolljudge.envs.code_debug.forms.split_asserts import Part, asserting_helpers, is_check, split_asserts
from rolljudge.envs.code_debug.forms.split_functions import split_functions
from rolljudge.work.code import CodeTest


def split_program(source: str, entry: str) -> tuple[str, list[CodeTest]]:
    """The setup that the tests share, and the tests."""
    source = source.replace("\r\n", "\n").replace("\r", "\n")
    module = syntax.parse(source, "test")
    for statement in module:
        if isinstance(statement, ast.FunctionDef) and statement.name == "check" != entry:
            return _split_check(source, module, statement, entry)
    whole = CodeTest(code=source)
    functions = split_functions(whole, module)
    if functions != [whole] or any(
        isinstance(each, syntax.FUNCTIONS) and each.name.startswith("test_") for each in module
    ):
        return "", functions
    statements = [each for statement in module for each in _unguarded(statement)]
    parts = split_asserts(statements, set(), {entry}, set())
    if parts is None:
        return "", [whole]
    return "", [
        CodeTest(description=ast.unparse(part.check), code=syntax.unparse([*part.context, part.check]))
        for part in parts
    ]


def _unguarded(statement: ast.stmt) -> list[ast.stmt]:
    if isinstance(statement, ast.ImportFrom) and statement.module == "solution":
        return []
    return (
        statement.body if isinstance(statement, ast.If) and syntax.is_main_block(statement) else [statement]
    )


def _split_check(
    source: str, module: list[ast.stmt], check: ast.FunctionDef, entry: str
) -> tuple[str, list[CodeTest]]:
    others = [
        each
        for statement in module
        if statement is not check
        for each in _unguarded(statement)
        if syntax.called_name(each) != "check" and syntax.bound_names(each) != {"METADATA"}
    ]
    helpers = asserting_helpers(others)
    setup = [each for each in others if not is_check(each, helpers)]
    body = [*(each for each in others if each not in setup), *check.body]
    parameter = check.args.args[0].arg if check.args.args else entry
    if not setup and (plain := _plain_asserts(source, body, parameter, entry)) is not None:
        return "", plain
    variables = {name for each in setup if isinstance(each, ast.Assign) for name in syntax.bound_names(each)}
    reaching = names_that_reach(setup, {parameter, entry})
    parts = None if any(map(_may_leave, body)) else split_asserts(body, helpers, reaching, variables)
    if parts is None:
        return syntax.unparse(setup), [CodeTest(code=_in_check(body, parameter, entry))]
    return syntax.unparse(setup), [_as_test(part, parameter, entry) for part in parts]


def _plain_asserts(source: str, body: list[ast.stmt], parameter: str, entry: str) -> list[CodeTest] | None:
    """The usual case, cut straight from the source: nothing but statements such as `assert candidate(1) == 2`."""
    lines = source.encode().split(b"\n")
    tests = []
    for each in body:
        if syntax.is_constant_assert(each):
            continue
        *above, last = lines[each.lineno - 1 : each.end_lineno]
        code = b"\n".join([*above, last[: each.end_col_offset]])[each.col_offset :].decode()
        if not syntax.plainly_calls(code, {parameter}) or (parameter != entry and code.count(parameter) > 1):
            return None
        tests.append(CodeTest(code=code.replace(parameter, entry)))
    return tests


def _may_leave(node: ast.AST) -> bool:
    if isinstance(node, ast.Return):
        return True
    return not isinstance(node, (*syntax.DEFINITIONS, ast.expr)) and any(
        map(_may_leave, ast.iter_child_nodes(node))
    )


def _as_test(part: Part, parameter: str, entry: str) -> CodeTest:
    statements = [*part.context, part.check]
    if part.context or not isinstance(part.check, ast.Assert):
        # Inside a function, a variable such as `str` cannot shadow what the helpers use.
        return CodeTest(description=ast.unparse(part.check), code=_in_check(statements, parameter, entry))
    code = ast.unparse(part.check)
    if parameter == entry:
        return CodeTest(code=code)
    if code.count(parameter) == 1 and entry not in code:
        return CodeTest(code=code.replace(parameter, entry))
    return CodeTest(description=code, code=_in_check(statements, parameter, entry))


def _in_check(statements: list[ast.stmt], parameter: str, entry: str) -> str:
    function = syntax.parse(f"def check({parameter}): pass", "test")[0]
    function.body = statements  # type: ignore[attr-defined]
    return f"{ast.unparse(function)}\ncheck({entry})"
