"""Finds the one final answer in a reply. Several side by side are one answer, a list, so guessing cannot pay."""

import re
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

_BOX = re.compile(r"\\(?:boxed|fbox)(?![a-zA-Z])\s*+(?:(\{)|([^\s$]{1,40}))")
_BRACE = re.compile(r"\\.|[{}]", re.DOTALL)
_ANNOUNCED = re.compile(
    r"(?P<final>final )?answers?[* ]{0,4}(?:(?:is|are)\b|[:=]|(?<=final answer)$)[:*\s]*+"
    r"|^#### (?=[-$\d])|答案[是为:：]+\s*+",
    re.IGNORECASE | re.MULTILINE,
)
_FORMULA = re.compile(r"\$\$(.+?)\$\$|(?<!\\)\$((?>\\.|[^$\\\n])++)\$|\\\((.+?)\\\)|\\\[(.+?)\\\]", re.DOTALL)
_NUMBER = re.compile(r"(?<![\w.^])(-?(?:\d++(?>,\d{3}(?!\d))*+(?:\.\d++)?|\.\d++)(?:/\d++)?%?)(?![\w^])")
_NOT_PROSE = re.compile(
    r"\\text\w*\{[^{}]*+\}|\\(?:begin|end)\{\w+\}|\\[a-zA-Z]++|\b(?:sqrt|sin|cos|tan|log|pi)\b"
)
_WORD = re.compile(r"[^\W\d_]{2,}")
_JOINING = re.compile(
    "or|and|maybe|perhaps|possibly|either|also|else|alternatively|it|is|could|might|may|be|the|answer|guess"
)
_CHARS_READ = 4000
"""No answer is this long, and the patterns above are not all linear."""


class _Span(NamedTuple):
    start: int
    end: int
    text: str


def final_answer(said: str) -> str:
    """The last box, or else what "the answer is" announces, or else the last formula or number of the last line."""
    boxes = list(_boxes(said))
    after = boxes[-1].end if boxes else 0
    announcements = [each for each in _ANNOUNCED.finditer(said, after) if each["final"] or not boxes]
    if announcements:
        rest = said[announcements[-1].end() :][:_CHARS_READ]
        formula = _FORMULA.match(rest)
        line = (
            rest[: formula.end() if formula else 0]
            + rest[formula.end() if formula else 0 :].partition("\n")[0]
        )
        if found := _in_line(line, is_announced=True, may_be_words=not boxes):
            return found
    if boxes:
        return _joined(_runs(boxes, said)[-1])
    tail = said.rstrip()[-_CHARS_READ:]
    ending = [each for each in _FORMULA.finditer(tail) if each.end() == len(tail)]
    start = tail.rfind("\n", 0, ending[0].start() if ending else None) + 1
    return _in_line(tail[start:], is_announced=False, may_be_words=True)


def as_answer(given: str) -> str:
    """A task's answer may stand in dollars, in a box, or at the end of a worked solution."""
    if _BOX.search(given) or "\n#### " in f"\n{given}":
        return final_answer(given)
    formula = _FORMULA.fullmatch(given.strip())
    return (formula[formula.lastindex or 0] if formula else given).strip()


def _boxes(text: str) -> Iterator[_Span]:
    at = 0
    while box := _BOX.search(text, at):
        at, content, depth = box.end(), box[2], 1
        for brace in _BRACE.finditer(text, at) if box[1] else ():
            depth += {"{": 1, "}": -1}.get(brace[0], 0)
            if not depth:
                at, content = brace.end(), text[box.end() : brace.start()]
                break
        # A box that is never closed was cut off, and an earlier one is not final.
        yield _Span(box.start(), len(text) if content is None else at, (content or "").strip())
        if content is None:
            return


def _in_line(line: str, *, is_announced: bool, may_be_words: bool) -> str:
    line = line.replace("**", "").strip()
    spans = [_Span(*each.span(), each[each.lastindex or 0].strip()) for each in _FORMULA.finditer(line)]
    if not spans:
        bare = re.split(r"\.(?:\s|$)|。", line)[0] if is_announced else line.removesuffix(".")
        if not _words(bare) or (may_be_words and not re.search(r"\d", bare) and len(_words(bare)) <= 3):
            return bare.strip()
    # A number beside a formula is a guess too.
    outside = _FORMULA.sub(lambda each: " " * len(each[0]), line)
    spans += [_Span(*each.span(), each[1]) for each in _NUMBER.finditer(outside)]
    return _joined(_runs(sorted(spans), line)[0 if is_announced else -1]) if spans else ""


def _runs(spans: list[_Span], text: str) -> list[list[_Span]]:
    runs = [spans[:1]]
    for before, span in pairwise(spans):
        gap = text[before.end : span.start]
        is_joined = len(gap) < 60 and all(map(_JOINING.fullmatch, _words(gap.lower().replace("\\text", " "))))
        if not is_joined or gap.strip(" $") in ("=", "≈", "\\approx"):
            runs.append([])
        runs[-1].append(span)
    return runs


def _joined(run: list[_Span]) -> str:
    return ", ".join(dict.fromkeys(span.text for span in run)) if run[-1].text else ""


def _words(text: str) -> list[str]:
    return _WORD.findall(_NOT_PROSE.sub(" ", text))
