"""Recognises tests that cannot affect the process that runs them, such as `assert f([1, 2]) == 3`.

With no attributes, imports, assignments or definitions, a test reaches only literals, entry points and a few
pure builtins. So it can neither read an earlier job from the tester's memory nor leave anything for a later one.
"""

from __future__ import annotations

import _ast as ast
from typing import Any

_PURE_BUILTINS = frozenset(
    {"abs", "all", "any", "bool", "dict", "float", "int", "isinstance", "len", "list", "max", "min", "range"}
    | {"round", "set", "sorted", "str", "sum", "tuple"}
)
_OPERATORS = (ast.boolop, ast.cmpop, ast.operator, ast.unaryop, ast.Load)
_NODES = frozenset(
    {ast.Assert, ast.Expr, ast.Call, ast.keyword, ast.Compare, ast.BoolOp, ast.BinOp, ast.UnaryOp, ast.IfExp}
    | {ast.List, ast.Tuple, ast.Set, ast.Dict, ast.Subscript, ast.Slice, ast.Starred}
)


def is_inert_setup(statements: list[Any]) -> bool:
    """Prompts often import names for their annotations, which an inert test cannot use."""
    return all(
        type(node) is ast.ImportFrom
        and node.module == "typing"
        and not any(name.asname for name in node.names)
        for node in statements
    )


def is_inert_test(statements: list[Any], entry_points: tuple[str, ...]) -> bool:
    pending = list(statements)
    while pending:
        node = pending.pop()
        if type(node) is ast.Name:
            if node.id not in entry_points and node.id not in _PURE_BUILTINS:
                return False
        elif type(node) in _NODES:
            pending += [getattr(node, field) for field in node._fields]
        elif type(node) is list:
            pending += node
        elif isinstance(node, ast.AST) and not isinstance(node, (ast.Constant, *_OPERATORS)):
            return False
    return True
