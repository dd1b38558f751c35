"""Picks the final answer from the blocks of a reply."""

import re

from rolljudge.envs.code_debug.models import CodeTask
from rolljudge.envs.code_debug.submission.blocks import Block
from rolljudge.envs.code_debug.submission.lexing import defined_names, starts_as_code
from rolljudge.envs.code_debug.submission.shaping import as_module, without_prose

_BLOCKS_READ = 200
_WORD = re.compile(r"\w+")
_RETURNS = re.compile(r"\b(?:return|yield)\b")
_READS_INPUT = re.compile(r"\binput\(|\bstdin\b|\bopen\(0")
_PRINTS = re.compile(r"\bprint\(|\bstdout\b")
_IMPORT_OR_CONSTANT = re.compile(r"^(?:from [\w.]++ )?import ([^\n]++)|^([A-Z_][A-Z_\d]*+) *=", re.MULTILINE)


def final_answer(blocks: list[Block], task: CodeTask) -> str:
    blocks = [Block(without_prose(block.text), block.kind) for block in blocks[-_BLOCKS_READ:]]
    code = [
        text for text, kind in blocks if kind == "python" or (kind == "unfenced" and starts_as_code(text))
    ]
    code = code or [text for text, _ in blocks if starts_as_code(text)]
    fenced = [text for text, kind in blocks if kind == "python"] or code
    if not fenced:
        return blocks[-1].text if blocks else ""
    modules = [as_module(text) for text in code]
    # A reply may quote the task's own code after its fix.
    changed = [text for text in modules if text.strip() != task.buggy_code.strip()]
    if task.entry_points and defined_names("\n".join(changed)) >= set(task.entry_points):
        modules = changed
    wanted = {*task.entry_points, task.solution_class or ""}
    last = {name: index for index, text in enumerate(modules) for name in defined_names(text) & wanted}
    if last:
        # A method of the class and a function of the same name are two drafts of one answer.
        chosen = [max(last.values())] if task.solution_class else sorted(set(last.values()))
        answer = "\n".join(modules[index] for index in chosen)
        return _with_support(answer, [text for text in modules if not wanted & _words(text)])
    if task.entry_points:
        bodies = [text for text in fenced if _RETURNS.search(text)] if task.signature else []
        naming = [text for text in fenced if wanted & _words(text) and not text.lstrip().startswith(">>>")]
        return bodies[-1] if bodies else (naming or fenced)[0 if naming else -1]
    return _final_program([as_module(text) for text in fenced])


def _final_program(modules: list[str]) -> str:
    programs = []
    defined: set[str] = set()
    for text in modules:
        own = defined_names(text)
        if _READS_INPUT.search(text):
            programs.append(text)
            defined |= own
        # A block that only calls into an earlier program shows how to use it.
        elif _PRINTS.search(text) and not (defined - own) & _words(text):
            programs.append(text)
    support = [text for text in modules if text not in programs and not _PRINTS.search(text)]
    return _with_support(programs[-1], support) if programs else modules[-1]


def _with_support(answer: str, others: list[str]) -> str:
    """Add the imports and helpers that the reply gave in blocks of their own."""
    if not others:
        return answer
    used, bound = _words(answer), _bound_names(answer)
    parts = [answer]
    for text in reversed(others):
        offered = _bound_names(text)
        if (offered & used) - bound:
            parts.append(text)
            used |= _words(text)
            bound |= offered
    return "\n".join(reversed(parts))


def _words(text: str) -> set[str]:
    return set(_WORD.findall(text))


def _bound_names(code: str) -> set[str]:
    found = " ".join(imported or constant for imported, constant in _IMPORT_OR_CONSTANT.findall(code))
    return defined_names(code) | _words(found) - {"as"}
