"""The process that runs the submission. It is never told what a test expects, and nothing it says is trusted."""

from __future__ import annotations

import _signal  # type: ignore[import-not-found]
import builtins
import marshal
import os
import sys
from types import CodeType, ModuleType
from typing import Any, NoReturn

from . import limits, preload
from .bridge import Bridge
from .protocol import OUT_OF_MEMORY, SOLUTION, TEXT_CHARS, frame, read_frame, write_all

_FILE = f"{SOLUTION}.py"
_RECURSION_LIMIT = 1020
"""Python's usual 1000, and the runner's own frames."""
_FRAMES_SHOWN = 8


def main(calls: int, replies: int) -> None:
    _signal.signal(_signal.SIGXFSZ, _signal.SIG_DFL)
    sys.setrecursionlimit(_RECURSION_LIMIT)
    sys.argv = [_FILE]
    source, memory_bytes, output_bytes, entry_points, helpers = marshal.loads(read_frame(calls))
    limits.apply(memory_bytes, output_bytes)
    if "numpy" in source and "random" in source:
        preload.seed(source, 0)
    if "multiprocessing" in source or "ProcessPool" in source:
        from . import semaphores

        semaphores.install()
    if entry_points is None:
        _run_program(source, replies)
    _CandidateBridge(calls, replies, source).serve(entry_points, helpers)


class _CandidateBridge(Bridge):
    def __init__(self, calls: int, replies: int, source: str) -> None:
        super().__init__(calls, replies, is_tester=False)
        self._source = source
        self._pid = os.getpid()

    def serve(self, entry_points: tuple[str, ...], wants_helpers: bool) -> None:
        self.lock.acquire()
        helpers = {}
        if wants_helpers:
            os.write(self._outgoing, b".")
            helpers = self.receive()[1]
        self.send(self._unlocked(self._load, entry_points, helpers))
        while True:
            self.send(self._unlocked(self.answer, self.receive()))

    def _unlocked(self, action: Any, *arguments: Any) -> list[Any]:
        """While the submission runs, any of its threads may call back."""
        self.lock.release()
        reply: list[Any] = action(*arguments)
        if os.getpid() != self._pid:  # The submission forked, and this is the copy.
            os._exit(0)
        self.lock.acquire()
        return reply

    def _load(self, entry_points: tuple[str, ...], helpers: dict[str, object]) -> list[Any]:
        try:
            code = _compile(self._source)
        except _NOT_PYTHON as error:
            return ["syntax_error", _describe_syntax_error(error)]
        names = vars(_new_module(SOLUTION))
        names.update(helpers)
        try:
            exec(code, names)
        except BaseException as error:
            return [limits.status_of(error), self.explain(error)]
        found = [name for name in entry_points if name in names]
        return ["", *found, *[names[name] for name in found]]

    def perform(self, operation: str, target: Any, arguments: list[Any]) -> Any:
        if operation == "seed":
            return sys.modules["random"].seed(*arguments)
        if operation != "redirected":
            return super().perform(operation, target, arguments)
        places = [sys if name.startswith("std") else builtins for name in target]
        before = [getattr(place, name) for place, name in zip(places, target)]
        try:
            for place, name in zip(places, target):
                setattr(place, name, target[name])
            return super().perform(arguments[0], arguments[1], arguments[2:])
        finally:
            for place, name, value in zip(places, target, before):
                setattr(place, name, value)

    def expect_delay(self) -> None:
        write_all(self._outgoing, frame(b""))
        os.read(self._incoming, 1)

    def explain(self, error: BaseException) -> str:
        return _describe(error, self._source)

    def give_up(self, error: BaseException) -> NoReturn:
        os._exit(OUT_OF_MEMORY if isinstance(error, MemoryError) else 1)


_NOT_PYTHON = (SyntaxError, ValueError, RecursionError, MemoryError, OverflowError)


def _compile(source: str) -> CodeType:
    return compile(source.removeprefix("\ufeff"), _FILE, "exec", dont_inherit=True)


def _new_module(name: str) -> ModuleType:
    module = sys.modules[name] = ModuleType(name)
    vars(module).update(__file__=_FILE, __builtins__=builtins)
    return module


def _run_program(source: str, replies: int) -> NoReturn:
    """Do as `python solution.py` does, less the slow teardown. The tester hears what kind of error it was."""
    pid = os.getpid()
    names = vars(_new_module("__main__"))
    status = message = ""
    exit_code = 0
    try:
        code = _compile(source)
    except _NOT_PYTHON as error:
        status, message = "syntax_error", _describe_syntax_error(error)
    else:
        try:
            exec(code, names)
        except SystemExit as stop:
            if isinstance(stop.code, int):
                exit_code = stop.code & 0xFF
            elif stop.code is not None:
                status, message = "error", str(stop.code)
        except BaseException as error:
            status, message = limits.status_of(error), _describe(error, source)
    try:
        if status:
            exit_code = 1
            if os.getpid() == pid:
                os.write(replies, status.encode())
            write_all(2, f"{message}\n".encode(errors="backslashreplace"))
        _finish(names)
    finally:
        os._exit(exit_code)


def _finish(names: dict[str, Any]) -> None:
    if "threading" in sys.modules:
        sys.modules["threading"]._shutdown()
    if "atexit" in sys.modules:
        sys.modules["atexit"]._run_exitfuncs()
    _flush(sys.stdout, sys.stderr, sys.__stdout__, sys.__stderr__)
    # Files that the program left open are flushed as they are freed.
    for name in reversed(list(names)):
        names[name] = None
    _flush(sys.stdout, sys.__stdout__)


def _flush(*streams: Any) -> None:
    for stream in streams:
        try:
            stream.flush()
        except Exception:  # The program closed or replaced it.
            continue


def _describe_syntax_error(error: BaseException) -> str:
    if not isinstance(error, SyntaxError):
        return f"The code cannot be compiled: {type(error).__name__}: {error}"
    line = (error.text or "").strip()[:200]
    return f'  File "{_FILE}", line {error.lineno}\n    {line}\n{type(error).__name__}: {error.msg}'


def _describe(error: BaseException, source: str) -> str:
    """A traceback of the submission's own frames."""
    places = []
    trace = error.__traceback__
    while trace:
        if trace.tb_frame.f_code.co_filename == _FILE:
            places.append((trace.tb_lineno or 0, trace.tb_frame.f_code.co_name))
        trace = trace.tb_next
    # The frames may hold the memory that ran out.
    error.__traceback__ = None
    lines = source.replace("\r\n", "\n").replace("\r", "\n").split("\n")
    shown = ["Traceback (most recent call last):"] if places else []
    if len(places) > _FRAMES_SHOWN:
        shown.append(f"  [{len(places) - _FRAMES_SHOWN} earlier calls]")
    for number, function in places[-_FRAMES_SHOWN:]:
        line = "".join(lines[number - 1 : number]).strip()[:120]
        shown.append(f'  File "{_FILE}", line {number}, in {function}\n    {line}')
    return "\n".join([*shown, limits.one_line(error)[: TEXT_CHARS // 4]])
