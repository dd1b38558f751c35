"""Lets `inspect` describe a function of the other side's. No code crosses, only parameters and a kind."""

from __future__ import annotations

from typing import Any

INSPECTED = frozenset({"__signature__", "__code__", "__defaults__", "__kwdefaults__"})
_KINDS = 0x20 | 0x80 | 0x200
"""The code flags of a generator, a coroutine and an asynchronous generator."""
_SHOWN_DEFAULTS = (int, float, str, bool, type(None))
"""Any other default might be an object that was never offered."""


def describe(function: Any) -> tuple[int, tuple[Any, ...]]:
    import inspect

    parameters = []
    for each in inspect.signature(function).parameters.values():
        default = each.default if type(each.default) in _SHOWN_DEFAULTS else ...
        parameters.append((each.name, int(each.kind), () if each.default is each.empty else (default,)))
    return getattr(getattr(function, "__code__", None), "co_flags", 0), tuple(parameters)


def attribute(name: str, flags: int, described: tuple[Any, ...]) -> Any:
    """One of `INSPECTED`, from what `describe` gave."""
    from inspect import Parameter, Signature

    parameters = [
        Parameter(label, kind, default=default[0] if default else Parameter.empty)
        for label, kind, default in described
    ]
    if name == "__signature__":
        return Signature(parameters)
    positional = [each for each in parameters if each.kind <= each.POSITIONAL_OR_KEYWORD]
    if name == "__defaults__":
        return tuple(each.default for each in positional if each.default is not each.empty) or None
    if name == "__kwdefaults__":
        named = [each for each in parameters if each.kind == each.KEYWORD_ONLY]
        return {each.name: each.default for each in named if each.default is not each.empty} or None
    blank = (lambda: None).__code__
    return blank.replace(
        co_flags=blank.co_flags | (flags & _KINDS),
        co_argcount=len(positional),
        co_nlocals=len(positional),
        co_varnames=tuple(each.name for each in positional),
    )
