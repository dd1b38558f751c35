"""Splits a run of statements into single tests, each with the statements that it depends on."""

import ast
from collections.abc import Iterator, Sequence, Set
from dataclasses import dataclass

from rolljudge.envs.code_debug.forms import syntax
from rolljudge.envs.code_debug.forms.reach import reaches

_MOST_REPEATED = 5000


@dataclass(frozen=True)
class Part:
    context: list[ast.stmt]
    check: ast.stmt


def asserting_helpers(statements: Sequence[ast.stmt]) -> set[str]:
    return {each.name for each in statements if isinstance(each, syntax.FUNCTIONS) and _asserts(each, set())}


def is_check(statement: ast.stmt, helpers: Set[str]) -> bool:
    return not isinstance(statement, syntax.DEFINITIONS) and _asserts(statement, helpers)


def _asserts(statement: ast.stmt, helpers: Set[str]) -> bool:
    for node in ast.walk(statement):
        if isinstance(node, ast.Assert | ast.Raise):
            return True
        if isinstance(node, ast.Call):
            called = getattr(node.func, "id", None) or getattr(node.func, "attr", "")
            if called in helpers or called.startswith("assert") or called in ("raises", "fail"):
                return True
    return False


def split_asserts(
    statements: Sequence[ast.stmt], helpers: Set[str], reaching: Set[str], shared: Set[str]
) -> list[Part] | None:
    """None where the parts would repeat too much. `shared` are the variables of the setup."""
    parts = []
    repeated = 0
    for part in _parts(statements, {*helpers, *asserting_helpers(statements)}, set(shared)):
        if (repeated := repeated + len(part.context)) > _MOST_REPEATED:
            return None
        if reaches([*part.context, part.check], reaching):
            parts.append(part)
    return parts


@dataclass(frozen=True)
class _Earlier:
    statement: ast.stmt
    reads: set[str]
    replaces: set[str]
    always_needed: bool


def _parts(statements: Sequence[ast.stmt], helpers: Set[str], variables: set[str]) -> Iterator[Part]:
    earlier: list[_Earlier] = []
    # A function reads its variables when it is called, which may be at any later time.
    captured: set[str] = set()
    for statement in statements:
        if syntax.is_constant_assert(statement):
            continue
        reads, binds = syntax.used_names(statement), syntax.bound_names(statement)
        if isinstance(statement, (*syntax.DEFINITIONS, *syntax.IMPORTS)):
            captured |= reads
            earlier.append(_Earlier(statement, set(), set(), always_needed=True))
            continue
        variables |= binds
        if is_check(statement, helpers):
            live = (reads | captured) & variables
            yield Part(_context(earlier, live), statement)
            # It may have changed a variable, as `assert stack.pop() == 1` does.
            if live or binds:
                earlier.append(_Earlier(_unjudged(statement), live, set(), always_needed=False))
        else:
            replaces = binds if isinstance(statement, ast.Assign) else set()
            has_unseen_effect = not binds and not reads & variables
            earlier.append(_Earlier(statement, reads & variables, replaces, has_unseen_effect))


def _context(earlier: list[_Earlier], live: set[str]) -> list[ast.stmt]:
    """All that ran since the check's variables were made: any of it may change them through an alias."""
    context = []
    for each in reversed(earlier):
        if live or each.always_needed:
            context.append(each.statement)
            live = (live - each.replaces) | each.reads
    return context[::-1]


def _unjudged(check: ast.stmt) -> ast.stmt:
    """The check for its effects alone: its own test has judged it already."""
    handler = ast.ExceptHandler(ast.Name("Exception", ast.Load()), None, [ast.Pass()])
    return ast.Try([check], [handler], [], [])
