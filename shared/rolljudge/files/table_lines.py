"""Feeds lines to `csv`, which by itself would gather a row of any size."""

import re
from collections.abc import Iterator
from itertools import islice

from rolljudge.core import limits

# A short cell takes many times its size in memory. No spreadsheet has a sixth as many columns.
MOST_CELLS = 100_000


class RowTooLarge(Exception):
    """Reading ends here: in the middle of a row, nothing tells where the next one starts."""


class TableLines:
    """Joins `pieces` into lines. Call `start_row` before each row is read."""

    def __init__(self, pieces: Iterator[str], separator: str) -> None:
        self._pieces = pieces
        self._separator = separator
        self._cell = re.compile(rf'(?> *+"(?>[^"]++|"")*+"?)?+[^{separator}]*+([{separator}])?')
        self.start_row()

    def start_row(self) -> None:
        self._chars = self._separators = 0

    def __iter__(self) -> Iterator[str]:
        while line := self._next_line():
            self._count_separators(line)
            self._chars += len(line)
            yield line

    def _next_line(self) -> str:
        parts, room = [], limits.TASK_BYTES - self._chars
        for piece in self._pieces:
            if (room := room - len(piece)) < 0:
                raise RowTooLarge(f"a row may take {limits.TASK_BYTES:,} characters")
            parts.append(piece)
            if piece.endswith("\n"):
                break
        return "".join(parts)

    def _count_separators(self, line: str) -> None:
        # Only an open quote carries a row past the end of a line.
        in_quotes = self._chars > 0
        if '"' not in line if in_quotes else line.count(self._separator) < MOST_CELLS:
            return
        cells = self._cell.finditer('"' + line if in_quotes else line)
        self._separators += sum(cell[1] is not None for cell in islice(cells, MOST_CELLS))
        if self._separators >= MOST_CELLS:
            raise RowTooLarge(f"a row may have {MOST_CELLS:,} cells")
