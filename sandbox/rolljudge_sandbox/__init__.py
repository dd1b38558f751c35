"""Runs submitted code in isolation. `docs/sandbox.md` says how, and what that protects against."""

from rolljudge_sandbox.sandbox import Sandbox, open_sandbox

__all__ = ["Sandbox", "open_sandbox"]
