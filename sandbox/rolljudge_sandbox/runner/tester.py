"""The process that reads a job and runs its tests. Only it writes verdicts."""

from __future__ import annotations

import builtins
import marshal
import os
import sys
from types import ModuleType
from typing import Any, NamedTuple, NoReturn

from . import limits, preload, protocol, suite
from .codec import to_json
from .guard import TRACEBACK, Guard
from .objects import TASK_MODULES
from .protocol import NOTICE, SOLUTION, TEXT_CHARS, Job, frame, read_frame, write_all
from .suite import Mismatch, Test

_RECURSION_LIMIT = 20_000
_LOAD_FAILURES = ("syntax_error", "error", "memory_limit", "recursion_limit", "process_limit", "output_limit")
_NEEDS_NEW_PROCESSES = ("memory_limit", "process_limit", "output_limit")


class Files(NamedTuple):
    replies: int
    calls: int
    notices: int
    report: int
    stdin: int
    stdout: int
    stderr: int


def main(files: Files) -> None:
    job = Job(*marshal.loads(read_frame(0)))
    os.dup2(1, 0)
    start = protocol.START_TESTS if job.stdin is None else protocol.START_PROGRAM
    os.write(files.notices, NOTICE.pack(start, job.cpu_seconds, job.memory_bytes, job.seconds_left))
    tester = _Tester(job, files)
    if job.stdin is None:
        tester.run_suite()
    else:
        tester.run_program(job.stdin)
    tester.leave()


class _Builtins(dict[str, Any]):
    """Lets `setup` use an entry point, and keeps a missing one from falling back on the builtin of its name."""

    def __init__(self, tester: _Tester) -> None:
        super().__init__(vars(builtins))
        self._tester = tester
        for name in tester.job.entry_points:
            self.pop(name, None)

    def __missing__(self, name: str) -> Any:
        if name not in self._tester.job.entry_points:
            raise KeyError(name)
        return self._tester.entry_points()[name]


class _Tester:
    def __init__(self, job: Job, files: Files) -> None:
        self.job, self._files = job, files
        self._entry_points: dict[str, Any] | None = None
        self._names: dict[str, Any] = {"__name__": TASK_MODULES[0], suite.FAIL: Mismatch}

    def run_program(self, stdin: bytes) -> None:
        write_all(self._files.report, frame(b""))
        os.pwrite(self._files.stdin, stdin, 0)
        self._start_candidate(None, has_helpers=False)
        status = os.read(self._files.replies, 64).decode(errors="replace")
        if status in _LOAD_FAILURES:
            self._record(status)

    def run_suite(self) -> None:
        job = self.job
        limits.apply(protocol.tester_memory(job.memory_bytes), protocol.REPORT_BYTES)
        sys.setrecursionlimit(_RECURSION_LIMIT)
        self._bridge = Guard(
            self._files.replies, self._files.calls, on_failure=self._fail, on_work=self._credit
        )
        setup, *tests = self._compiled()
        self._set_up(setup)
        for number in range(job.first_test, len(tests)):
            self._run_test(tests[number])

    def _compiled(self) -> list[Test]:
        compiled = self.job.suite
        if isinstance(compiled, bytes):
            write_all(self._files.report, frame(b""))
        else:
            from .rewrite import BrokenTask, compile_suite

            try:
                compiled = compile_suite(*compiled)
            except BrokenTask as broken:
                write_all(self._files.report, frame(b""))
                self._finish(protocol.BROKEN, *broken.args)
            write_all(self._files.report, frame(compiled))
        return [Test(*fields) for fields in marshal.loads(compiled)]

    def _set_up(self, setup: Test) -> None:
        names = self._names
        solution = sys.modules[SOLUTION] = ModuleType(SOLUTION)
        vars(solution).update(__getattr__=self._import_entry_point, __all__=self.job.entry_points)
        if setup.code:
            names["__builtins__"] = _Builtins(self)
            self._prepare(setup)
            try:
                exec(setup.code, names)
            except BaseException as error:
                if self._entry_points is None:
                    self._finish(protocol.BROKEN, limits.one_line(error), "setup")
                self._finish(*self._verdict(error))
        if len(self.entry_points()) < len(self.job.entry_points):
            names["__builtins__"] = _Builtins(self)
            for name in self.job.entry_points:
                names.pop(name, None)
        # Otherwise checks under `if __name__ == "__main__"` would pass unrun.
        names["__name__"] = TASK_MODULES[1]
        self._record(protocol.READY)

    def entry_points(self) -> dict[str, Any]:
        """Import the submission when it is first needed, so that a fault before then is the task's own."""
        if self._entry_points is None:
            self._entry_points = {}
            self._record(protocol.LOADING)
            helpers = suite.shared_classes(self._names, self.job.entry_points)
            self._start_candidate(self.job.entry_points, has_helpers=bool(helpers))
            if helpers:
                self._bridge.objects.task_exceptions = helpers
                self._bridge.send(["helpers", helpers])
            status, *rest = self._bridge.await_reply()
            if status:
                self._finish(status if status in _LOAD_FAILURES else "crashed", *map(str, rest[:1]))
            found = zip(rest, rest[len(rest) // 2 :])
            self._entry_points = {
                n: value for n, value in found if type(n) is str and n in self.job.entry_points
            }
        return self._entry_points

    def _import_entry_point(self, name: str) -> Any:
        if name not in self.job.entry_points or name not in self.entry_points():
            raise AttributeError(f"the submission does not define {name}")
        return self.entry_points()[name]

    def _start_candidate(self, entry_points: tuple[str, ...] | None, *, has_helpers: bool) -> None:
        job = self.job
        order = (job.code, job.memory_bytes, job.output_bytes, entry_points, has_helpers)
        write_all(self._files.calls, frame(marshal.dumps(order)))

    def _prepare(self, test: Test) -> None:
        self._bridge.begin_test(expects_stop=test.expects_stop)
        if test.seed is not None:
            preload.seed(test.libraries, test.seed)
            sys.modules["random"].seed = self._seed_both  # type: ignore[attr-defined]
        if test.libraries:
            from .collect import install_frameworks

            install_frameworks(test.libraries)

    def _seed_both(self, a: Any = None, version: int = 2) -> None:
        sys.modules["random"]._inst.seed(a or 0, version)
        if self._entry_points:
            self._bridge.request("seed", None, a or 0, version)

    def _run_test(self, test: Test) -> None:
        names = self._names
        names.update(self.entry_points())
        self._prepare(test)
        try:
            if test.defines_tests:
                from .collect import run_with_functions

                run_with_functions(test.code, names)
            else:
                exec(test.code, names)
        except BaseException as error:
            is_own = not hasattr(error, TRACEBACK) and not self._bridge.requests
            if is_own and isinstance(error, (ModuleNotFoundError, suite.Unrunnable)):
                self._finish(protocol.BROKEN, limits.one_line(error), "test")
            verdict = self._verdict(error)
            if verdict[0] in _NEEDS_NEW_PROCESSES:
                self._finish(*verdict)
            self._record(*verdict)
        else:
            os.write(self._files.report, b'["passed"]\n')
        os.ftruncate(self._files.stdout, 0)
        os.ftruncate(self._files.stderr, 0)

    def _verdict(self, error: BaseException) -> list[str]:
        from .feedback import verdict_for

        return verdict_for(error, self.job.entry_points)

    def _credit(self, seconds: float) -> None:
        os.write(self._files.notices, NOTICE.pack(protocol.CREDIT, seconds, 0, 0))

    def _fail(self, error: BaseException) -> NoReturn:
        if isinstance(error, (EOFError, BrokenPipeError)):
            self.leave()  # The server knows how the candidate ended.
        if isinstance(error, MemoryError):
            self._finish("memory_limit", "The submission returned more than the test can hold.")
        self._finish(
            "crashed", f"A value could not pass between test and submission: {limits.one_line(error)}"
        )

    def _record(self, *texts: str) -> None:
        write_all(self._files.report, to_json([text[:TEXT_CHARS] for text in texts]) + b"\n")

    def _finish(self, *texts: str) -> NoReturn:
        self._record(*texts)
        self._record(protocol.STOPPED)
        self.leave()

    def leave(self) -> NoReturn:
        os.write(self._files.notices, NOTICE.pack(protocol.DONE, 0, 0, 0))
        os._exit(0)
