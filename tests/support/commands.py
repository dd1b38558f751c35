"""Runs one `rolljudge` command to its end."""

import subprocess

from typer.testing import CliRunner

from rolljudge_cli.main import build_app
from tests.support.pipeline import ROLLJUDGE, clean_env


def run_command(*args, cwd, env=None, stdin="", program=ROLLJUDGE):
    """As a child process, the way that a user does."""
    argv = [*program, *map(str, args)]
    return subprocess.run(
        argv, input=stdin, env=clean_env(env), cwd=cwd, capture_output=True, text=True, timeout=300
    )


def invoke(*args, env=None, stdin=None):
    """In this process, which is quicker and lets a `RolljudgeError` through."""
    return CliRunner().invoke(
        build_app(args[0]), list(map(str, args)), input=stdin, env=env, catch_exceptions=False
    )
