"""Completes the final answer with what its task gave."""

import re

from rolljudge.envs.code_debug.models import CodeTask
from rolljudge.envs.code_debug.submission.blocks import has_marks, split_reply
from rolljudge.envs.code_debug.submission.choosing import final_answer
from rolljudge.envs.code_debug.submission.lexing import defined_names
from rolljudge.envs.code_debug.submission.shaping import as_body, as_module, is_indented, without_prose

_FUTURE_IMPORT = re.compile(r"^from __future__ import [\w ,]++", re.MULTILINE)


def program_of(reply: str, task: CodeTask) -> str:
    """Empty where the reply holds no answer."""
    text = reply.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")
    code = final_answer(split_reply(text), task) if has_marks(text) else without_prose(text)
    if not code.strip():
        return ""
    may_be_body = task.signature and (is_indented(code) or not defined_names(code) >= set(task.entry_points))
    body = as_body(code) if may_be_body else None
    code = f"{task.signature.rstrip()}\n{body}" if body else as_module(code)
    return _with_preamble(code, task.preamble) + _methods_as_functions(code, task)


def _with_preamble(code: str, preamble: str) -> str:
    if code.lstrip().startswith(preamble):
        return code
    # These are legal only at the top of a module.
    futures = "".join(f"{line}\n" for line in _FUTURE_IMPORT.findall(code))
    return f"{futures}{preamble}\n{_FUTURE_IMPORT.sub('pass', code)}"


def _methods_as_functions(code: str, task: CodeTask) -> str:
    if not task.solution_class or task.solution_class not in (defined := defined_names(code)):
        return ""
    return "".join(
        f"\ndef {name}(*args, **kwargs):\n    return {task.solution_class}().{name}(*args, **kwargs)\n"
        for name in task.entry_points
        if name not in defined
    )
