"""Finds whether a test depends on the submission at all. One that does not would be free reward."""

import ast
from collections.abc import Iterable, Sequence, Set

from rolljudge.envs.code_debug.forms import syntax


def names_that_reach(statements: Sequence[ast.stmt], reaching: Set[str]) -> set[str]:
    """`reaching`, and the helpers and variables among `statements` that lead to it."""
    leads_to: dict[str, set[str]] = {}
    for statement in statements:
        bound = syntax.bound_names(statement)
        for name in _live_names(statement):
            leads_to.setdefault(name, set()).update(bound)
    found = set(reaching)
    waiting = list(found)
    while waiting:
        new = leads_to.get(waiting.pop(), set()) - found
        found |= new
        waiting += new
    return found


def reaches(statements: Sequence[ast.stmt], reaching: Set[str]) -> bool:
    shadowed = {each.name for each in statements if isinstance(each, syntax.DEFINITIONS)}
    names = names_that_reach(statements, reaching - shadowed)
    return any(names & _live_names(statement) for statement in _executed(statements))


def _executed(statements: Sequence[ast.stmt]) -> Iterable[ast.stmt]:
    for statement in statements:
        if isinstance(statement, syntax.DEFINITIONS):
            if isinstance(statement, syntax.FUNCTIONS) and statement.name.startswith("test_"):
                yield statement
        elif not syntax.is_main_block(statement):
            yield statement


def _live_names(statement: ast.stmt) -> set[str]:
    names: set[str] = set()
    waiting: list[ast.AST] = [statement]
    while waiting:
        node = waiting.pop()
        if isinstance(node, ast.Name) and not isinstance(node.ctx, ast.Store):
            names.add(node.id)
        elif isinstance(node, ast.Assert):
            waiting += [] if syntax.is_constant_assert(node) else [node.test]
        else:
            waiting += ast.iter_child_nodes(node)
    if isinstance(statement, syntax.FUNCTIONS):
        # A parameter may name a fixture.
        names |= {argument.arg for argument in statement.args.args}
    return names
