"""Makes one generator a plain method of `Client` and a coroutine method of `AsyncClient`."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Coroutine
from functools import wraps
from types import MethodType
from typing import Any, Concatenate, Generic, ParamSpec, overload

from rolljudge.client.effects import Operation, T

P = ParamSpec("P")


class Blocking(ABC):
    @abstractmethod
    def _drive(self, operation: Operation[T]) -> T: ...


class Awaiting(ABC):
    @abstractmethod
    async def _drive(self, operation: Operation[T]) -> T: ...


class operation(Generic[P, T]):
    def __init__(self, function: Callable[Concatenate[Any, P], Operation[T]]) -> None:
        @wraps(function)
        def blocking(client: Blocking, /, *args: P.args, **kwargs: P.kwargs) -> T:
            return client._drive(function(client, *args, **kwargs))

        @wraps(function)
        async def awaiting(client: Awaiting, /, *args: P.args, **kwargs: P.kwargs) -> T:
            return await client._drive(function(client, *args, **kwargs))

        self._blocking, self._awaiting = blocking, awaiting

    @overload
    def __get__(self, client: Blocking, owner: type) -> Callable[P, T]: ...
    @overload
    def __get__(self, client: Awaiting, owner: type) -> Callable[P, Coroutine[Any, Any, T]]: ...
    @overload
    def __get__(self, client: None, owner: type) -> Callable[..., Any]: ...
    def __get__(self, client: Blocking | Awaiting | None, owner: type) -> Callable[..., Any]:
        method = self._awaiting if issubclass(owner, Awaiting) else self._blocking
        return method if client is None else MethodType(method, client)
