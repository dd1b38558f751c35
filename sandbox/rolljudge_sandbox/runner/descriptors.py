"""Passing and closing file descriptors."""

from __future__ import annotations

import _socket
import os
import struct

_HIGHEST_OWN = 32


def send_descriptors(line: _socket.socket, *fds: int) -> None:
    line.sendmsg([b"."], [(_socket.SOL_SOCKET, _socket.SCM_RIGHTS, struct.pack(f"{len(fds)}i", *fds))])


def receive_descriptors(line: _socket.socket, count: int) -> tuple[int, ...]:
    _, rights, _, _ = line.recvmsg(1, _socket.CMSG_SPACE(4 * count))
    if not rights:
        raise OSError("a child ended before it was confined")
    return struct.unpack(f"{count}i", rights[0][2])


def close_all_but(*kept: int) -> None:
    start = 3
    for fd in (*sorted(kept), _HIGHEST_OWN):
        if start < fd:
            os.closerange(start, fd)
        start = fd + 1
