"""The fork server. Every candidate is a copy of it, so no job or report ever passes through its memory."""

from __future__ import annotations

import gc
import os
import resource
import select
import sys
from collections.abc import Callable
from time import monotonic
from typing import NoReturn

from . import candidate, limits, preload, tester
from .jail import ContainerJail, Jail
from .protocol import CREDIT, DONE, ENDINGS, NOTICE, START_PROGRAM, SUMMARY, frame, write_all
from .usage import read_usage
from .watch import Watch

_HEAD_BYTES = 4 + SUMMARY.size
_STDERR_BYTES = 2**20
_HEARTBEAT_SECONDS = 1.0
_MAX_FILES = 256
_HIGHEST_OWN_FD = 32
_FAULT = 70


def serve(place: str, compiled: bytes) -> NoReturn:
    """Run rounds until stdin closes. `place` is "container", or the scratch folder to make on a host."""
    preload.load()
    # Made first, since the filter refuses this call: such files could hold memory that no limit counts.
    files = [os.memfd_create(name) for name in ("report", "stdin", "stdout", "stderr")]
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    resource.setrlimit(resource.RLIMIT_NOFILE, (_MAX_FILES, _MAX_FILES))
    limits.make_room_for_stacks()
    if place == "container":
        jail: Jail = ContainerJail()
    else:
        from .host_jail import HostJail

        jail = HostJail(place)
    try:
        os.chdir(jail.scratch[0] if jail.scratch else "/")
        os.umask(0)
        server = _Server(jail, files)
        write_all(1, frame(sys.version.split()[0].encode() + b"\n" + compiled))
        gc.collect()
        gc.freeze()
        while server.run_round():
            pass
    except BrokenPipeError:
        pass
    finally:
        jail.close()
    os._exit(0)


class _Server:
    def __init__(self, jail: Jail, files: list[int]) -> None:
        self.jail = jail
        self.report, self.stdin, self.stdout, self.stderr = files
        self.paths = [f"/proc/self/fd/{fd}" for fd in files[1:]]
        # Otherwise a test could be led to open it by name.
        os.fchmod(self.report, 0)
        self.null = os.open(os.devnull, os.O_RDWR)
        self.own_memory = read_usage([os.getpid()])[0].memory_bytes

    def run_round(self) -> bool:
        """Fork the two children ahead of their job, see it through, and report. False when it is time to go."""
        self.jail.begin_round()
        for fd in (self.report, self.stdin, self.stdout, self.stderr):
            os.ftruncate(fd, 0)
        os.lseek(self.report, _HEAD_BYTES, os.SEEK_SET)
        calls_in, calls_out = os.pipe()
        replies_in, replies_out = os.pipe()
        notices_in, notices_out = os.pipe()
        self.candidate = self._fork(self._be_candidate, calls_in, replies_out)
        self.tester = self._fork(self._be_tester, replies_in, calls_out, notices_out)
        for fd in (calls_in, calls_out, replies_in, replies_out, notices_out):
            os.close(fd)
        try:
            outcome = self._supervise(notices_in)
        finally:
            self.jail.kill(self.tester, self.candidate)
            codes = _reap()
            os.close(notices_in)
        if outcome is None:
            return False
        self._report(*outcome, codes)
        return True

    def _fork(self, main: Callable[..., None], *fds: int) -> int:
        pid = os.fork()
        if pid:
            return pid
        try:
            main(*fds)
        except BaseException as error:
            os.write(2, f"{error!r}\n".encode(errors="replace"))
        finally:
            os._exit(_FAULT)

    def _be_candidate(self, calls: int, replies: int) -> None:
        # Opened anew, so that no offset, flag or lock comes from an earlier round.
        stdin, stdout, stderr = self.paths
        streams = (
            os.open(stdin, os.O_RDONLY),
            os.open(stdout, os.O_WRONLY | os.O_APPEND),
            os.open(stderr, os.O_WRONLY | os.O_APPEND),
        )
        self.jail.enter(is_tester=False)
        for number, fd in enumerate(streams):
            os.dup2(fd, number)
        _close_all_but(calls, replies)
        candidate.main(calls, replies)

    def _be_tester(self, replies: int, calls: int, notices: int) -> None:
        self.jail.enter(is_tester=True)
        os.dup2(self.null, 1)
        os.dup2(self.null, 2)
        fds = tester.Files(replies, calls, notices, self.report, self.stdin, self.stdout, self.stderr)
        _close_all_but(*fds)
        tester.main(fds)

    def _supervise(self, notices: int) -> tuple[str, Watch, bool] | None:
        poll = select.poll()
        poll.register(0, select.POLLRDHUP)
        poll.register(notices, select.POLLIN)
        listeners = self.jail.listeners()
        poll.poll()
        first = os.read(notices, NOTICE.size)
        if not first:
            return None
        kind, *job_limits = NOTICE.unpack(first)
        is_program = kind == START_PROGRAM
        watch = Watch(self.jail, self.tester, self.report, job_limits, self.own_memory)
        for listener in listeners:
            poll.register(listener, select.POLLIN)
        heartbeat = monotonic() + _HEARTBEAT_SECONDS
        tester_is_done = False
        while True:
            wait = 1 if tester_is_done else max(watch.next_tick - monotonic(), 0) * 1000
            for fd, event in poll.poll(wait):
                if fd == 0:
                    return None
                if fd != notices:
                    if not event & select.POLLIN:
                        poll.unregister(fd)
                    elif not self.jail.answer(fd):
                        return watch.tick() or "tasks", watch, is_program
                    continue
                notice = os.read(notices, NOTICE.size)
                if notice[:1] == CREDIT and len(notice) == NOTICE.size:
                    watch.credit(NOTICE.unpack(notice)[1])
                elif is_program:
                    tester_is_done = True
                    poll.unregister(notices)
                else:
                    return "done" if notice[:1] == DONE else "exited", watch, False
            if tester_is_done and _has_ended(self.candidate):
                return "done", watch, True
            if monotonic() < watch.next_tick:
                continue
            ending = watch.tick()
            # A child of either may keep a pipe open after its parent has ended.
            if ending is None and _has_ended(self.candidate):
                ending = "done"
            if ending is not None:
                return ending, watch, is_program
            if monotonic() > heartbeat:
                heartbeat = monotonic() + _HEARTBEAT_SECONDS
                os.write(1, frame(b""))

    def _report(self, ending: str, watch: Watch, is_program: bool, codes: dict[int, int]) -> None:
        left_something = self.jail.clear() or len(codes) > 2
        # At a limit, what the tester added since would shift the blame to the next test.
        size = os.fstat(self.report).st_size if ending in ("done", "exited") else watch.report_size
        size = max(size, _HEAD_BYTES)
        stdout, stderr = os.fstat(self.stdout).st_size, os.fstat(self.stderr).st_size
        sent = (stdout, min(stderr, _STDERR_BYTES)) if is_program else (0, 0)
        summary = SUMMARY.pack(
            ENDINGS.index(ending),
            left_something,
            codes[self.tester],
            codes[self.candidate],
            watch.seconds,
            watch.test_seconds,
            stdout + stderr,
            size - _HEAD_BYTES,
            *sent,
        )
        os.pwrite(self.report, (size - 4 + sum(sent)).to_bytes(4, "little") + summary, 0)
        _send_file(self.report, 0, size)
        _send_file(self.stdout, 0, sent[0])
        _send_file(self.stderr, stderr - sent[1], stderr)


def _close_all_but(*kept: int) -> None:
    start = 3
    for fd in (*sorted(kept), _HIGHEST_OWN_FD):
        if start < fd:
            os.closerange(start, fd)
        start = fd + 1


def _has_ended(pid: int) -> bool:
    return os.waitid(os.P_PID, pid, os.WEXITED | os.WNOHANG | os.WNOWAIT) is not None


def _reap() -> dict[int, int]:
    codes = {}
    try:
        while True:
            pid, status = os.wait()
            codes[pid] = os.waitstatus_to_exitcode(status)
    except ChildProcessError:
        return codes


def _send_file(fd: int, start: int, end: int) -> None:
    while start < end:
        sent = os.sendfile(1, fd, start, end - start)
        if not sent:
            raise OSError("the report has shrunk")
        start += sent
