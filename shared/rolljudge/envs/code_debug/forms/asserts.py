"""Rows that list asserts and name no entry point: MBPP in both forms, and verl's `assert_case`."""

import ast
import builtins
import re
import sys
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from pydantic import AliasChoices, Field

from rolljudge.envs.code_debug.forms import syntax
from rolljudge.envs.code_debug.forms.fields import ForeignRow, MaybeEncoded, Prose, refusal
from rolljudge.envs.code_debug.models import CodeTask
from rolljudge.envs.code_debug.submission.lexing import defined_names
from rolljudge.errors import InvalidInput
from rolljudge.work.code import CodeTest

_BUILTINS = frozenset(dir(builtins))
_MODULES = sys.stdlib_module_names | {"pytest", "numpy"}
_LIBRARY_NAMES = {
    name: f"from {module} import {name}"
    for module, names in {
        "collections": "Counter OrderedDict defaultdict deque namedtuple",
        "decimal": "Decimal",
        "fractions": "Fraction",
        "math": "inf nan pi isclose",
    }.items()
    for name in names.split()
} | {"np": "import numpy as np"}
_IMPORT_LINE = re.compile(r"^(?:from [\w.]+ )?import [\w., ]+", re.MULTILINE)


class AssertsRow(ForeignRow):
    description: Prose = Field("", validation_alias=AliasChoices("text", "question", "prompt"))
    code: str = ""
    entry_point: str | None = Field(None, validation_alias=AliasChoices("entry_point", "fn_name"))
    asserts: MaybeEncoded[list[str]] = Field(validation_alias=AliasChoices("test_list", "assert_case"))
    challenge_test_list: MaybeEncoded[tuple[str, ...]] = ()
    test_imports: MaybeEncoded[tuple[str, ...]] = ()
    test_setup_code: str = ""
    cpu_seconds: Any = 15
    """These sets state no limit, and the reference of MBPP 123 takes over 5 seconds for one assert."""

    def read(self) -> CodeTask:
        tests = [code.strip() for code in [*self.asserts, *self.challenge_test_list]]
        given = "\n".join([*self.test_imports, self.test_setup_code])
        statements = syntax.parse(given, "test_setup_code")
        for number, code in enumerate(tests, 1):
            statements += syntax.parse(code, f"test {number}")
        entry_points, imports = _resolve(statements, self.code, self.entry_point)
        if tests and not entry_points:
            raise refusal("its asserts call nothing that a solution would define. Name it in `entry_point`.")
        return self.as_task(
            description=self.description,
            reference_code=self.code,
            entry_points=entry_points,
            preamble="\n".join(self.test_imports),
            setup="\n".join([*imports, given]).strip(),
            tests=[CodeTest(code=code) for code in tests],
        )


def _resolve(
    statements: Sequence[ast.stmt], reference: str, named: str | None
) -> tuple[list[str], list[str]]:
    """Sort the names that the tests leave undefined into entry points, and imports for the setup."""
    free, called = _free_names(statements)
    defined = defined_names(reference.replace("\r", "\n")) | {named}
    entry_points, imports = [], []
    for name in sorted(free - _BUILTINS):
        is_module = name in _MODULES and name not in called
        known = f"import {name}" if is_module else _LIBRARY_NAMES.get(name)
        if name not in defined and (line := _import_of(name, reference) or known):
            imports.append(line)
        else:
            entry_points.append(name)
    # MBPP has a function named `sum`. Beside another function, such a name is the built-in one.
    if not any(name[0].islower() for name in entry_points):
        entry_points += sorted(free & _BUILTINS & defined)
    return entry_points, imports


def _free_names(statements: Sequence[ast.stmt]) -> tuple[set[str], set[str]]:
    used: set[str] = set()
    bound: set[str] = set()
    called: set[str] = set()
    for node in ast.walk(ast.Module(list(statements), [])):
        if isinstance(node, ast.Name):
            (bound if isinstance(node.ctx, ast.Store) else used).add(node.id)
        elif isinstance(node, ast.Call) and isinstance(node.func, ast.Name):
            called.add(node.func.id)
        elif isinstance(node, ast.arg):
            bound.add(node.arg)
        elif isinstance(node, ast.ExceptHandler) and node.name:
            bound.add(node.name)
        elif isinstance(node, (*syntax.DEFINITIONS, ast.alias)):
            bound |= syntax.bound_names(node)
    return used - bound, called


def _import_of(name: str, reference: str) -> str | None:
    for line in _IMPORT_LINE.findall(reference):
        with suppress(InvalidInput):
            if name in syntax.bound_names(syntax.parse(line, "code")[0]):
                return str(line).strip()
    return None
