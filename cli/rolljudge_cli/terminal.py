"""Output for people. Users' text stays text: no markup, and no escape codes."""

import sys
import time
from collections.abc import Iterable, Iterator
from typing import TypeVar

from rich.console import Console
from rich.progress import Progress, SpinnerColumn, TextColumn, TimeElapsedColumn

T = TypeVar("T")

_LOGGED_EVERY_SECONDS = 5


def printable(value: object) -> str:
    """One line, with control characters spelled out."""
    text = str(value)
    return text if text.isprintable() else "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text)


def note(message: object) -> None:
    print(printable(message), file=sys.stderr, flush=True)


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
