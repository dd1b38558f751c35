"""Output for people. Users' text stays text: no markup, and no escape codes."""

import re
import sys
import time
from collections.abc import Iterable, Iterator
from typing import TypeVar

from rich.console import Console
from rich.progress import Progress, SpinnerColumn, TextColumn, TimeElapsedColumn

T = TypeVar("T")

_LOGGED_EVERY_SECONDS = 5
# All but tab and line feed, with the marks that reorder text and the halves of surrogate pairs.
_CONTROLS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(value: object) -> str:
    """One line, with control characters spelled out."""
    text = str(value)
    return text if text.isprintable() else "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text)


def note(message: object) -> None:
    print(printable(message), file=sys.stderr, flush=True)


def show(text: str) -> None:
    """Text of any number of lines on stdout, with control characters spelled out."""
    print(_CONTROLS.sub(lambda found: printable(found[0]), text.replace("\r\n", "\n")), flush=True)


def without_controls(text: str) -> str:
    """For text that is itself the result, and may be saved: a spelled-out code would become part of it."""
    return _CONTROLS.sub("", text)


def figure(value: float | None) -> str:
    return "-" if value is None else f"{value:.2f}"


def plain_console() -> Console:
    """For tables. It reads no text as markup."""
    return Console(markup=False, highlight=False, emoji=False)


def with_progress(items: Iterable[T], noun: str) -> Iterator[T]:
    """Count `items` on stderr: live on a terminal of its own, and now and then in a log."""
    is_live = sys.stderr.isatty() and not sys.stdout.isatty()
    columns = SpinnerColumn(), TextColumn(f"{noun.title()} done: {{task.completed:,}}"), TimeElapsedColumn()
    logged = time.monotonic()
    with Progress(
        *columns, console=Console(stderr=True), transient=True, redirect_stdout=False, disable=not is_live
    ) as progress:
        counter = progress.add_task(noun, total=None)
        for count, item in enumerate(items, 1):
            progress.advance(counter)
            if not is_live and time.monotonic() - logged > _LOGGED_EVERY_SECONDS:
                note(f"{noun.title()} done: {count:,}")
                logged = time.monotonic()
            yield item
