"""Reads a row as a task, in our own form or that of a public task set."""

from rolljudge.envs.code_debug.forms.reading import read_task, recognises

__all__ = ["read_task", "recognises"]
