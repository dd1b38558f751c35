"""What a series of winners shows."""

from collections.abc import Sequence
from itertools import pairwise, takewhile

_WINDOW, _CHANGES = 8, 5


def streak(winners: Sequence[object]) -> int:
    """How many rounds running the last winner has won."""
    return len(list(takewhile(lambda winner: winner == winners[-1], reversed(winners))))


def oscillates(winners: Sequence[object]) -> bool:
    """Whether the winner changed five times in the last eight rounds."""
    return sum(before != after for before, after in pairwise(winners[-_WINDOW:])) >= _CHANGES
