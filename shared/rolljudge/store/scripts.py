"""Loads the Lua scripts."""

from functools import cache
from importlib.resources import files

PREFIX = "rolljudge:"
"""Starts every key of ours. `lua/common.lua` has the same."""


@cache
def lua(*names: str) -> str:
    """The named files of `lua/` as one script, since Redis has no `require`."""
    return "\n".join((files(__package__) / "lua" / f"{name}.lua").read_text("utf-8") for name in names)
