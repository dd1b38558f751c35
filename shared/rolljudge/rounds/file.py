"""Reads `handoff.json`, which people edit, and adds to it without losing anything of theirs."""

import contextlib
import fcntl
import json
import os
import shutil
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from rolljudge.errors import InvalidInput
from rolljudge.rounds.handoff import Round


@dataclass(frozen=True)
class Entry:
    """What can be made of one round in a file."""

    number: int
    ruling: str


def read_entries(path: Path) -> list[Entry]:
    """A missing file has none. Raises `InvalidInput` for a damaged one."""
    return _entries(_load(path)[1])


def read_question(path: Path) -> str | None:
    """What the latest rounds are about, where the file says."""
    document, rounds = _load(path)
    questions = (_field(each, "question") for each in [*reversed(rounds), document])
    return next((question for question in questions if isinstance(question, str)), None)


def append_round(path: Path, new: Round) -> int:
    """Number the round, stamp it and save it. Returns its number."""
    path = path.resolve()
    try:
        with _locked(path.parent) as folder:
            document, rounds = _load(path)
            number = max([len(rounds), *(entry.number for entry in _entries(rounds))]) + 1
            stamp = {"timestamp": datetime.now(UTC).isoformat(timespec="seconds"), "round_number": number}
            rounds.append(new.model_dump(mode="json") | stamp)
            _replace(path, json.dumps(document, indent=2, ensure_ascii=False) + "\n")
            os.fsync(folder)
    except OSError as error:
        raise InvalidInput("unwritable_file", f"Cannot write {path}: {error.strerror}.") from None
    return number


@contextlib.contextmanager
def _locked(folder: Path) -> Iterator[int]:
    # The folder, because each write replaces the file and would leave a lock on it behind.
    folder.mkdir(parents=True, exist_ok=True)
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX)
        yield descriptor
    finally:
        os.close(descriptor)


def _replace(path: Path, text: str) -> None:
    draft = path.with_name(f".{path.name}.draft")
    draft.unlink(missing_ok=True)
    try:
        # A lone surrogate is written as the JSON escape that it was read from.
        with draft.open("x", encoding="utf-8", errors="backslashreplace") as file:
            if path.exists():
                shutil.copymode(path, draft)
            file.write(text)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def _load(path: Path) -> tuple[dict[str, Any], list[Any]]:
    """The whole document, and the list of rounds inside it."""
    try:
        content = path.read_bytes()
        # Not strict: people type real line breaks into a ruling.
        document = json.loads(
            content if content.strip() else "{}", strict=False, object_pairs_hook=_without_repeats
        )
    except FileNotFoundError:
        document = {}
    except OSError as error:
        raise InvalidInput("unreadable_file", f"Cannot read {path}: {error.strerror}.") from None
    except json.JSONDecodeError as error:
        raise _damaged(
            f"{path}:{error.lineno}", f"invalid JSON at column {error.colno} ({error.msg})"
        ) from None
    except UnicodeDecodeError:
        raise _damaged(str(path), "it is not saved as UTF-8") from None
    except (ValueError, RecursionError) as error:
        raise _damaged(str(path), str(error)) from None
    if document == {}:
        document = {"rounds": []}
    rounds = _field(document, "rounds")
    if not isinstance(rounds, list):
        raise _damaged(str(path), 'it must have the form {"rounds": [...]}')
    return document, rounds


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    fields = dict(pairs)
    if len(fields) < len(pairs):
        repeated = Counter(name for name, _ in pairs).most_common(1)[0][0]
        raise ValueError(f"an object has the key {repeated!r} twice")
    return fields


def _damaged(where: str, cause: str) -> InvalidInput:
    return InvalidInput(
        "damaged_file", f"{where}: {cause}. The file was left as it is: mend it, or use another."
    )


def _field(fields: object, name: str) -> Any:
    if not isinstance(fields, dict):
        return None
    spelt_otherwise = (
        value for key, value in fields.items() if key.strip().lower().replace(" ", "_") == name
    )
    return fields[name] if name in fields else next(spelt_otherwise, None)


def _entries(rounds: list[Any]) -> list[Entry]:
    entries = []
    for number, fields in enumerate(rounds, 1):
        with contextlib.suppress(TypeError, ValueError, OverflowError):
            number = int(_field(fields, "round_number"))
        ruling = _field(fields, "judge")
        entries.append(Entry(number, ruling if isinstance(ruling, str) else ""))
    return entries
