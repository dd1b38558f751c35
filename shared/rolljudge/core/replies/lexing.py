"""Enough of Python's lexical rules to tell code from prose and find its top level."""

import keyword
import re
from typing import NamedTuple

# An unclosed string ends with its line or the text. So a quote always matches, and nothing backtracks.
# Before Python 3.11.5, a group with `*+` or `++` after it matches wrongly unless it is atomic: `(?>`.
STRING = "|".join(
    [rf"{q * 3}(?>[^{q}\\]++|\\[\s\S]?|{q}(?!{q * 2}))*+(?:{q * 3})?" for q in "\"'"]
    + [rf"{q}(?>[^{q}\\\n]++|\\[\s\S]?)*+{q}?" for q in "\"'"]
)
COMMENT = r"#[^\n]*"
PYTHON_LABEL = r"(?i:python[\d.]*+|py3?\b)"

_NO_KEYWORD = rf"(?!(?:{'|'.join(keyword.kwlist)})\b)"
# Starts of a line that no useful statement has.
PROSE = re.compile(
    rf"""^(?:(?=[A-Z])[\w ,.:!-]{{0,80}}?\b{_NO_KEYWORD}
        (?:\w++\ {_NO_KEYWORD}[\w`]|(?:I|[Ii]t|[Ww]e|[A-Za-z]{{3,}}+)['’](?:s|t|d|m|ll|ve|re)\b)
    |[A-Z][A-Za-z ,]*+[:!.][ ]*+$
    |\*\*\w|[-*]\ [\w*`]|\d++\.\ [\w*`]|`|-{{3,}}+$)""",
    re.MULTILINE | re.VERBOSE,
)
_COMMENT_LINES = re.compile(r"(?>[ \t]*+(?:#[^\n]*+)?\n)*+")
_CODE_START = re.compile(
    r"""[ \t]*+(?:(?:async\ +)?def\ +\w++\ *\(|class\ +\w++\ *[:(]|from\ [\w.]++\ import\b|return\b
    |import\ [\w.]++\ *(?:[,;\#]|as\ |$)|@\w|[rbf]?(?:\"\"\"|''')|[\w.]++[(\[]
    |\w++(?>,\ *\w++)*+(?::\ *[\w\[\], |.]++)?\ *[-+*/|]?=|(?:for|while|if|with|try)\b[^\n]*:\ *$)""",
    re.MULTILINE | re.VERBOSE,
)
_DEFINITION = re.compile(r"^(?:(?:async +)?def|class) +(\w++)|^(\w++) *= *lambda\b", re.MULTILINE)
_TOKEN = re.compile(rf"{STRING}|{COMMENT}|\\\n|[\n()\[\]{{}}]")


class Line(NamedTuple):
    """A logical line, with its line end: a whole statement, or the head of a block."""

    text: str
    indent: int
    is_code: bool = False
    is_prose: bool = False
    opens_block: bool = False


def first_statement(text: str, start: int = 0) -> int:
    """Where the first line that is neither blank nor a comment starts."""
    match = _COMMENT_LINES.match(text, start)
    return match.end() if match else start


def starts_as_code(text: str, start: int = 0) -> bool:
    return _CODE_START.match(text, first_statement(text, start)) is not None


def defined_names(code: str) -> set[str]:
    """The functions and classes at the top level."""
    return {defined or assigned for defined, assigned in _DEFINITION.findall(code)}


def logical_lines(text: str) -> list[Line]:
    lines = []
    start = 0
    while start < len(text):
        if (end := first_statement(text, start)) > start:
            lines.append(Line(text[start:end], 0))
        elif PROSE.match(text, start):
            end = text.find("\n", start) + 1 or len(text)
            lines.append(Line(text[start:end], 0, is_prose=True))
        else:
            code_end, end = _end_of_statement(text, start)
            code = text[start:code_end].rstrip()
            indent = len(code) - len(code.lstrip(" \t"))
            lines.append(Line(text[start:end], indent, bool(code), opens_block=code.endswith(":")))
        start = end
    return lines


def _end_of_statement(text: str, start: int) -> tuple[int, int]:
    """Where its code ends, and where its comment and line end do."""
    depth = 0
    for token in _TOKEN.finditer(text, start):
        mark = text[token.start()]
        if mark in "([{":
            depth += 1
        elif mark in ")]}":
            depth -= 1
        elif depth <= 0 and mark in "\n#":
            return token.start(), token.end() + (mark == "#")
    return len(text), len(text)
