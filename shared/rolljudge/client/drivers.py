"""The two clients. Each only performs the effects that the operations ask for."""

import asyncio
import contextlib
import io
import os
import time
from collections.abc import AsyncGenerator, Generator, Iterable
from functools import cached_property
from typing import Self

import httpx
from websockets.asyncio import client as async_socket
from websockets.sync import client as sync_socket

from rolljudge.client import effects
from rolljudge.client.batches import StepBody
from rolljudge.client.binding import Awaiting, Blocking
from rolljudge.client.connections import NETWORK_ERRORS, Connections, request_arguments, socket_arguments
from rolljudge.client.effects import Effect, EffectLoop, Emit, Operation, T
from rolljudge.client.operations import Operations
from rolljudge.client.streaming import Stream
from rolljudge.wire.models import Step

_HANDED_BACK = (*NETWORK_ERRORS, *effects.INTERRUPTS)


class Client(Operations, Blocking):
    """A blocking client of the native API. Threads may share it, and so may forked processes."""

    def stream(self, steps: Iterable[StepBody]) -> Generator[tuple[int, Step], None, None]:
        """Score any number of step bodies, and yield each one's index and result as it finishes."""
        loop = EffectLoop(Stream(self._session).run(steps))
        with contextlib.closing(_BlockingPerformer(self)) as performer:
            for effect in loop:
                if isinstance(effect, Emit):
                    yield effect.index, effect.step
                else:
                    loop.reply = performer.perform(effect)

    def close(self) -> None:
        for http in self._connections.take_idle(os.getpid()):
            http.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @cached_property
    def _connections(self) -> Connections[httpx.Client]:
        return Connections(httpx.Client, self._session.address)

    def _drive(self, operation: Operation[T]) -> T:
        loop, performer = EffectLoop(operation), _BlockingPerformer(self)
        for effect in loop:
            loop.reply = performer.perform(effect)
        return loop.result


class AsyncClient(Operations, Awaiting):
    """`Client` for asyncio: the same methods, awaited."""

    async def stream(self, steps: Iterable[StepBody]) -> AsyncGenerator[tuple[int, Step], None]:
        """Score any number of step bodies, and yield each one's index and result as it finishes."""
        loop = EffectLoop(Stream(self._session).run(steps))
        async with contextlib.aclosing(_AwaitingPerformer(self)) as performer:
            for effect in loop:
                if isinstance(effect, Emit):
                    yield effect.index, effect.step
                else:
                    loop.reply = await performer.perform(effect)

    async def close(self) -> None:
        for http in self._connections.take_idle(asyncio.get_running_loop()):
            await http.aclose()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()

    @cached_property
    def _connections(self) -> Connections[httpx.AsyncClient]:
        return Connections(httpx.AsyncClient, self._session.address)

    async def _drive(self, operation: Operation[T]) -> T:
        loop, performer = EffectLoop(operation), _AwaitingPerformer(self)
        for effect in loop:
            loop.reply = await performer.perform(effect)
        return loop.result


class _BlockingPerformer:
    def __init__(self, client: Client) -> None:
        self._client = client
        self._opened = contextlib.ExitStack()

    def perform(self, effect: Effect) -> object:
        try:
            match effect:
                case effects.Request(body=body):
                    # Given bytes, httpx copies all that is left after each write: 5 s of CPU for 250 MB.
                    content = body and io.BytesIO(body)
                    with self._client._connections.lend(os.getpid()) as http:
                        return http.request(content=content, **request_arguments(effect))
                case effects.Sleep(seconds):
                    time.sleep(seconds)
                case effects.Connect(address):
                    self.close()
                    self._socket = self._opened.enter_context(
                        sync_socket.connect(**socket_arguments(address))
                    )
                case effects.Send(frame):
                    self._socket.send(frame)
                case effects.Receive(timeout):
                    with contextlib.suppress(TimeoutError):
                        return self._socket.recv(timeout)
        except _HANDED_BACK as error:
            return error
        return None

    def close(self) -> None:
        self._opened.close()


class _AwaitingPerformer:
    def __init__(self, client: AsyncClient) -> None:
        self._client = client
        self._opened = contextlib.AsyncExitStack()

    async def perform(self, effect: Effect) -> object:
        try:
            match effect:
                case effects.Request():
                    with self._client._connections.lend(asyncio.get_running_loop()) as http:
                        return await http.request(content=effect.body, **request_arguments(effect))
                case effects.Sleep(seconds):
                    await asyncio.sleep(seconds)
                case effects.Connect(address):
                    await self.aclose()
                    connecting = async_socket.connect(**socket_arguments(address))
                    self._socket = await self._opened.enter_async_context(connecting)
                case effects.Send(frame):
                    await self._socket.send(frame)
                case effects.Receive(timeout):
                    with contextlib.suppress(TimeoutError):
                        return await asyncio.wait_for(self._socket.recv(), timeout)
        except _HANDED_BACK as error:
            return error
        return None

    async def aclose(self) -> None:
        await self._opened.aclose()
