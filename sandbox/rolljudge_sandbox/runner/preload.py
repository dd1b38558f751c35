"""What the server does once so that no round has to. Each addition makes every fork dearer."""

from __future__ import annotations

import os
import site
import sys

_COMMON = ("_ast", "bisect", "collections", "copy", "functools", "heapq", "math", "re", "string", "typing")


def load() -> None:
    for name in _COMMON:
        __import__(name)
    # On import, `random` asks to be seeded from the system after each fork.
    register_at_fork, os.register_at_fork = os.register_at_fork, lambda **hooks: None
    import random

    os.register_at_fork = register_at_fork
    random.seed(0)
    # Imported by an image's start-up files, it would hold the thread starter that `limits` replaces.
    sys.modules.pop("threading", None)
    site.setquit()
    if hasattr(sys, "set_int_max_str_digits"):
        sys.set_int_max_str_digits(0)
    compile("def first(use): return use + 1", "", "exec")


def seed(source: str, number: int) -> None:
    """Make the random numbers that `source` may draw depend on `number` alone."""
    sys.modules["random"]._inst.seed(number)
    if "numpy" in source:
        try:
            __import__("numpy.random").random.seed(number)
        except ImportError:
            return
