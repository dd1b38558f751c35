"""Tells a block that explains a part of an earlier answer from one that is a whole answer itself."""

import builtins
import keyword
import re

from rolljudge.core.replies.lexing import COMMENT, STRING, defined_names, logical_lines

READS_INPUT = re.compile(r"\binput\(|\bstdin\b|\bopen\(0")
PRINTS = re.compile(r"\bprint\(|\bstdout\b")
RETURNS = re.compile(r"\b(?:return|yield)\b")

_KEYWORDS = {*keyword.kwlist, *dir(builtins)} - {"_"}
_TEXT = re.compile(f"{STRING}|{COMMENT}")
_NAME = re.compile(r"(?<![\w.])[^\W\d]\w*+")
_IMPORT = re.compile(r"^[ \t]*+(?:import|from) [^\n]*+", re.MULTILINE)
_BINDS = re.compile(
    r"^[ \t]*+(?:async +)?(?:def|class) [^\n]*+|\bfor [^\n]{1,200}? in\b|\blambda\b[^:\n]{0,200}+|\bas \w++"
    r"|(?:^|[;:])[\w ,*()\t]{1,200}+(?::[^=\n]{1,200}+)?=(?!=)(?>[\w ,]{1,200}+=(?!=))*+|\b\w++ *+:=",
    re.MULTILINE,
)
_DEFINES = re.compile(r"\s*+(?:@|(?:async +)?def |class )")
_STANDS_IN = re.compile(r"(?:^|:)\s*+(?:pass|\.\.\.|\"\")?\s*+\Z")
_LEAVES_OUT = re.compile(r"^[ \t]*+\.\.\.[ \t]*+$", re.MULTILINE)
_METHOD = re.compile(r"\s*+def \w++\(self\b")


def is_part_of_function(block: str, earlier: str) -> bool:
    code, before = _bare(block), _bare(earlier)
    statements = [line.text for line in logical_lines(code) if line.is_code]
    has_no_body = all(_STANDS_IN.search(each) or each.lstrip().startswith("@") for each in statements)
    if has_no_body or _LEAVES_OUT.search(code):
        return True
    is_cut_short = RETURNS.search(before) and not RETURNS.search(code)
    needs_the_rest = _METHOD.match(code) or _free_names(code) & _bound_names(before)
    return is_quoted(code, before) and bool(is_cut_short or needs_the_rest or _stops_early(code, before))


def is_part_of_program(block: str, earlier: str) -> bool:
    code, before = _bare(block), _bare(earlier)
    top = [line.text for line in logical_lines(_IMPORT.sub("", code)) if line.is_code and not line.indent]
    if _LEAVES_OUT.search(code) or not PRINTS.search(code) or all(map(_DEFINES.match, top)):
        return bool(PRINTS.search(before))
    reads = READS_INPUT.search(code)
    borrowed = _free_names(code) & _bound_names(_IMPORT.sub("", before))
    if is_quoted(code, before):
        return bool(borrowed or not reads or len(top) == 1 or f"\n{top[0].strip()}" not in f"\n{before}")
    return bool(borrowed & defined_names(before) or (borrowed and not reads))


def _bare(code: str) -> str:
    """With no comments, and each docstring as an empty string."""
    return _TEXT.sub(
        lambda text: "" if text[0][0] == "#" else '""' if text[0][:3] in ('"""', "'''") else text[0], code
    )


def _squeezed(code: str) -> str:
    return "".join(f"\n{squeezed}" for line in code.split("\n") if (squeezed := "".join(line.split()))) + "\n"


def is_quoted(code: str, before: str) -> bool:
    """Its lines stand in a row in the earlier block, which has more. A changed indentation may be the fix."""
    ours, theirs = _squeezed(code), _squeezed(before)
    return ours != theirs and ours in theirs


def _stops_early(code: str, before: str) -> bool:
    """The earlier block goes on to return something, within the function that this one quotes."""
    rest = before.partition(code.strip())[2].strip("\n")
    return bool(RETURNS.search(re.split(r"^(?=\S)", rest, maxsplit=1, flags=re.MULTILINE)[0]))


def _bound_names(code: str) -> set[str]:
    return set(_NAME.findall(" ".join([*_BINDS.findall(code), *_IMPORT.findall(code)])))


def _free_names(code: str) -> set[str]:
    return set(_NAME.findall(_TEXT.sub(_fields, code))) - _bound_names(code) - _KEYWORDS


def _fields(text: re.Match[str]) -> str:
    """What an f-string would evaluate."""
    return " ".join(["", *re.findall(r"\{(\w++)", text[0]), ""])
