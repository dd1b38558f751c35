"""Streams rows from JSON Lines, or from JSON: an object, an array, or `{"tasks": [...]}`."""

import json
import re
from collections.abc import Iterator
from typing import Any, TextIO

from rolljudge import limits
from rolljudge.files.rows import NOT_UTF8, BadRow, Row, is_text

_CHUNK = 2**20
_LIST_KEYS = ("tasks", "topics")
_OPENS_LIST = re.compile(r'\[|\{\s*"(?:tasks|topics)"\s*:\s*\[')
_SPACE = re.compile(r"[\s\ufeff]*")
_TOO_LONG = f"a row may take {limits.BODY_BYTES:,} characters. Split it into JSON Lines."
_decode = json.JSONDecoder().raw_decode


def read_json(stream: TextIO, file: str, by_line: bool) -> Iterator[Row | BadRow]:
    """`by_line` is what the file's name suggests. Its first line has the last word."""
    line = 1
    while (first := stream.readline(_CHUNK)).isspace():
        line += 1
    start = first.strip()
    if "\0" in start:
        yield BadRow(file, line, NOT_UTF8)
    elif start == "{" or _OPENS_LIST.match(start) or not (by_line or _is_whole(start)):
        yield from _Document(stream, file, line, first).rows()
    else:
        yield from _read_lines(stream, file, line, first)


def _is_whole(text: str) -> bool:
    try:
        json.loads(text)
    except (ValueError, RecursionError):
        return False
    return True


def _read_lines(stream: TextIO, file: str, line: int, text: str) -> Iterator[Row | BadRow]:
    if not text.endswith("\n"):
        text += stream.readline(limits.BODY_BYTES)
    while text:
        if len(text) > limits.BODY_BYTES:
            yield BadRow(file, line, _TOO_LONG)
            while text and not text.endswith("\n"):
                text = stream.readline(_CHUNK)
        elif not is_text(text):
            yield BadRow(file, line, NOT_UTF8)
        # Files that were joined with `cat` keep their byte order marks.
        elif content := text.lstrip("\ufeff").strip():
            try:
                yield from _rows_in(json.loads(content), file, line)
            except (ValueError, RecursionError) as error:
                yield BadRow(file, line, _explain(error))
        line += 1
        text = stream.readline(limits.BODY_BYTES + 1)


def _rows_in(value: Any, file: str, line: int) -> Iterator[Row | BadRow]:
    """A value at the top of a file is a row, or an object that lists rows."""
    if isinstance(value, dict):
        for key in _LIST_KEYS:
            if isinstance(value.get(key), list):
                shared = {"env": value["env"]} if "env" in value else {}
                for each in value[key]:
                    yield _row(shared | each if isinstance(each, dict) else each, file, line)
                return
    yield _row(value, file, line)


def _row(value: Any, file: str, line: int) -> Row | BadRow:
    if isinstance(value, dict):
        return Row(file, line, value)
    return BadRow(file, line, "a row must be a JSON object, written {...}")


def _explain(error: Exception) -> str:
    if isinstance(error, json.JSONDecodeError):
        return f"invalid JSON: {error.msg.removesuffix(' at')} at column {error.colno}"
    return (
        "invalid JSON: it nests too deeply" if isinstance(error, RecursionError) else f"invalid JSON: {error}"
    )


class _Broken(Exception):
    pass


class _Document:
    """Decodes one row at a time, so that a long array takes little memory and each row knows its line."""

    def __init__(self, stream: TextIO, file: str, line: int, start: str) -> None:
        self._stream, self._file, self._line = stream, file, line
        self._text, self._at = start + stream.read(_CHUNK), 0

    def rows(self) -> Iterator[Row | BadRow]:
        try:
            while self._peek():
                if opening := _OPENS_LIST.match(self._text, self._at):
                    self._advance(opening.end())
                    yield from self._list()
                    if opening[0] != "[":
                        self._skip_other_keys()
                else:
                    yield from self._value(at_top=True)
        except _Broken as broken:
            yield BadRow(self._file, self._line, f"{broken}. The rest of the file was not read.")

    def _list(self) -> Iterator[Row | BadRow]:
        while not self._take("]"):
            yield from self._value(at_top=False)
            if not self._take(",") and self._peek() != "]":
                raise _Broken("invalid JSON: expecting ',' or ']'")

    def _skip_other_keys(self) -> None:
        while self._take(",") or self._take(":"):
            self._decode_next()
        if not self._take("}"):
            raise _Broken("invalid JSON: expecting ',' or '}'")

    def _value(self, at_top: bool) -> Iterator[Row | BadRow]:
        line = self._line
        value, source = self._decode_next()
        if not is_text(source):
            yield BadRow(self._file, line, NOT_UTF8)
        elif at_top:
            yield from _rows_in(value, self._file, line)
        else:
            yield _row(value, self._file, line)

    def _decode_next(self) -> tuple[Any, str]:
        self._peek()
        while True:
            try:
                value, end = _decode(self._text, self._at)
            except json.JSONDecodeError as error:
                # No JSON token spans lines, so a fault with a line end after it is no mere lack of text.
                if self._text.find("\n", error.pos) < 0 and self._read_more():
                    continue
                self._line += self._text.count("\n", self._at, error.pos)
                raise _Broken(_explain(error)) from None
            except (ValueError, RecursionError) as error:
                raise _Broken(_explain(error)) from None
            source = self._text[self._at : end]
            self._advance(end)
            return value, source

    def _read_more(self) -> bool:
        held = len(self._text) - self._at
        if held > limits.BODY_BYTES:
            raise _Broken(_TOO_LONG.removesuffix("."))
        more = self._stream.read(max(_CHUNK, held))
        if more:
            self._text, self._at = self._text[self._at :] + more, 0
        return bool(more)

    def _peek(self) -> str:
        while True:
            if space := _SPACE.match(self._text, self._at):
                self._advance(space.end())
            if self._at < len(self._text) or not self._read_more():
                return self._text[self._at : self._at + 1]

    def _take(self, mark: str) -> bool:
        found = self._peek() == mark
        self._at += found
        return found

    def _advance(self, end: int) -> None:
        self._line += self._text.count("\n", self._at, end)
        self._at = end
