"""Opens a file or folder, and picks the reader for each file."""

import gzip
import io
import sys
import zlib
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import BinaryIO

from rolljudge.errors import InvalidInput
from rolljudge.files.json_rows import read_json
from rolljudge.files.rows import BadRow, Row
from rolljudge.files.table_rows import read_table

_TABLES = (".csv", ".tsv")
_JSON_LINES = (".jsonl", ".ndjson")
_IN_FOLDERS = (".json", *_JSON_LINES, *_TABLES)


def read_rows(path: str | Path, columns: Collection[str] = ()) -> Iterator[Row | BadRow]:
    """The rows of a JSON, JSON Lines, CSV or TSV file, gzipped or not, or of a folder of them.

    `-` is standard input. A table's column names come in lower_snake_case and its empty cells are left out;
    `columns` that you expect help to tell its header from a title. A missing path raises at once.
    """
    files = [None] if path == "-" else _find_files(Path(path).expanduser())
    return (row for file in files for row in _read_file(file, columns))


def _find_files(path: Path) -> list[Path]:
    try:
        path.stat()
    except (OSError, ValueError) as error:
        reason = getattr(error, "strerror", error)
        raise InvalidInput("missing_file", f"Cannot read {path}: {reason}. Check the path.") from None
    if not path.is_dir():
        return [path]
    files = sorted(
        file
        for file in path.rglob("*")
        if _suffix(file) in _IN_FOLDERS
        and not file.is_dir()
        and not any(part.startswith(".") for part in file.relative_to(path).parts)
    )
    if not files:
        raise InvalidInput("missing_file", f"The folder {path} holds no {', '.join(_IN_FOLDERS)} file.")
    return files


def _suffix(file: Path) -> str:
    return Path(file.name.lower().removesuffix(".gz")).suffix


def _open(file: Path | None) -> BinaryIO | gzip.GzipFile:
    if file is None:
        # A reader of our own, since a thread that waits on `sys.stdin` would abort Python's exit.
        return open(sys.stdin.fileno(), "rb", closefd=False)
    return gzip.open(file) if file.suffix.lower() == ".gz" else file.open("rb")


def _read_file(file: Path | None, columns: Collection[str]) -> Iterator[Row | BadRow]:
    name, suffix = (str(file), _suffix(file)) if file else ("<stdin>", ".jsonl")
    # A name can hold bytes that are not text, and it is quoted in messages.
    name = name.encode(errors="backslashreplace").decode()
    line = 0
    try:
        with io.TextIOWrapper(_open(file), encoding="utf-8-sig", errors="surrogateescape") as stream:
            if suffix in _TABLES:
                rows = read_table(stream, name, columns)
            else:
                rows = read_json(stream, name, by_line=suffix in _JSON_LINES)
            for row in rows:
                line = row.line
                yield row
    except (OSError, EOFError, zlib.error) as error:
        yield BadRow(name, line + 1, f"the file cannot be read from here on: {error}")
