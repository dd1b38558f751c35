"""Finds the author's and the critic's scores in a ruling that a person or a model wrote."""

import re
import unicodedata
from dataclasses import dataclass

_ROLE = r"(?<![^\W_])(?:author|critic)(?![^\W_])"
_NUMBER = r"\d{1,6}(?:[.,]\d{1,20})?(?!\d)"
_OVER = r"[*_]*\s{0,3}(?:/|out\s+of)\s{0,3}"
_MARK = r"[\s*_`:=|(\[>→\"–—-]"
_FILLER = (
    r"['’]s|scor(?:es?|ed)|rat(?:ing|ed)|gets?|got|earn(?:s|ed)|receive[sd]|deserves|is|was|of|an?|at|final|"
    r"total|overall|proposal|answer|argument|objection|critique|\([^()\d]{1,30}\)"
)
# Only marks and a few words may stand between a role and its number: "the author made 3 points" is no score.
_SCORE = re.compile(
    rf"(?P<role>{_ROLE})(?:{_MARK}|{_FILLER}){{0,40}}?(?P<minus>(?<=[\s:=])-|−)?(?P<value>{_NUMBER})"
    rf"(?:{_OVER}(?P<scale>{_NUMBER})|(?=[*_\"]*[ \t]*(?:$|[;|)}}\]\r\n]|[.,](?!\d)|and\b|{_ROLE})))"
    rf"|(?<![\d.,/-])(?P<value_first>{_NUMBER}){_OVER}(?P<scale_first>{_NUMBER})[*_]*\s+(?:for|to)\s+(?:the\s+)?"
    rf"[*_]*(?P<role_last>{_ROLE})"
)
# In "author vs critic: 7/10, 6/10", and in a table's header, the number after a role is not that role's.
_BOTH_ROLES = re.compile(rf"{_ROLE}(?:[ \t*_|/&]|scores?|and|the|vs\.?|versus){{1,30}}{_ROLE}")


@dataclass(frozen=True)
class Reading:
    author: float | None
    critic: float | None
    warnings: tuple[str, ...]


def read_scores(ruling: str) -> Reading:
    """Out of 10. A score that cannot be read is None, never 0."""
    text = re.sub(r"[ \t]+", " ", unicodedata.normalize("NFKC", ruling).lower().replace("out of ten", "/10"))
    paired = {both.end() for both in _BOTH_ROLES.finditer(text)}
    found = [match for match in _SCORE.finditer(text) if match.end("role") not in paired]
    warnings: list[str] = []
    author, critic = (
        _choose(role, [match for match in found if role in (match["role"], match["role_last"])], warnings)
        for role in ("author", "critic")
    )
    return Reading(author, critic, tuple(warnings))


def _choose(role: str, matches: list[re.Match[str]], warnings: list[str]) -> float | None:
    if not matches:
        warnings.append(f"no readable score for the {role}")
        return None
    # A number with no scale may be the start of a list.
    matches = [match for match in matches if match["scale"] or match["scale_first"]] or matches
    if len(set(map(_numbers, matches))) > 1:
        warnings.append(f"{len(matches)} scores for the {role}; took the last")
    value, scale = _numbers(matches[-1])
    if not (scale and 0 <= value <= scale):
        warnings.append(f"the {role}'s score {value:g}/{scale:g} is outside its scale")
        return None
    if scale == 10:
        return value
    warnings.append(
        f"the {role}'s score {value:g}/{scale:g} is not out of 10; read as {10 * value / scale:g}"
    )
    return 10 * value / scale


def _numbers(match: re.Match[str]) -> tuple[float, float]:
    value, scale = match["value"] or match["value_first"], match["scale"] or match["scale_first"] or "10"
    return float(value.replace(",", ".")) * (-1 if match["minus"] else 1), float(scale.replace(",", "."))
