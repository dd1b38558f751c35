"""Turns what the policy wrote into the program that is run."""

from rolljudge.envs.code_debug.models import CodeTask


def program_of(text: str, task: CodeTask) -> str:
    return text if text.strip() else ""
