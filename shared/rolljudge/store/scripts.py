"""Loads and runs the Lua scripts."""

from collections.abc import Awaitable, Callable
from functools import cache
from importlib.resources import files
from typing import Any

import redis
import redis.asyncio
from pydantic_core import to_json

from rolljudge.errors import Unavailable

PREFIX = "rolljudge:"
"""Starts every key of ours. `lua/common.lua` has the same."""

FORMAT = 1
"""The version of stored records. `lua/common.lua` has the same."""

TRANSITION = ("queues", "settle")
"""What a script needs in order to move jobs."""


@cache
def lua(*names: str) -> str:
    """The named files of `lua/` as one script, since Redis has no `require`."""
    return "\n".join((files(__package__) / "lua" / f"{name}.lua").read_text("utf-8") for name in names)


def script(client: redis.Redis | redis.asyncio.Redis, *names: str) -> Callable[..., Any]:
    """A function whose keywords reach the script as `args`. With an async client, await its result."""
    registered = client.register_script(lua("common", *names))

    def run(**args: object) -> Any | Awaitable[Any]:
        given = {name: value for name, value in args.items() if value is not None}
        return registered(args=[to_json(given, exclude_none=True)])

    return run


def check_format(found: str | int) -> None:
    if int(found) > FORMAT:
        raise Unavailable(
            "newer_format", "This record was stored by a newer rolljudge. Upgrade this process."
        )
