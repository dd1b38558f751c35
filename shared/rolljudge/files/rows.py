"""A row of a file, and where it stands."""

from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Row:
    file: str
    line: int
    fields: dict[str, Any]


@dataclass(frozen=True)
class BadRow:
    file: str
    line: int
    cause: str
    code: str = "invalid_row"

    def __str__(self) -> str:
        return f"{self.file}:{self.line}: {self.cause}"


NOT_UTF8 = "this is not UTF-8 text. Save the file as JSON, JSON Lines or CSV, in UTF-8."


def is_text(text: str) -> bool:
    """Files are read with `surrogateescape`, so that a stray byte spoils only its own row."""
    try:
        text.encode()
    except UnicodeEncodeError:
        return False
    return "\0" not in text
