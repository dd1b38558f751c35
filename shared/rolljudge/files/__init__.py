"""Reads the files that users bring: rows of any kind, and tasks."""

from rolljudge.files.reading import read_rows
from rolljudge.files.rows import BadRow, Row
from rolljudge.files.task_files import LoadedTask, load_tasks

__all__ = ["BadRow", "LoadedTask", "Row", "load_tasks", "read_rows"]
