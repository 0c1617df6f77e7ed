"""Finds the line of a key in a TOML file, which the standard parser does not keep."""

import tomllib
from collections.abc import Iterator
from typing import Any

from interlock.config.fields import Location

MAX_STATEMENT_LINES = 500


def line_of(text: str, location: Location) -> int | None:
    """The line that sets the location, or else the nearest table around it."""
    lines: dict[Location, int] = {}
    table: Location = ()
    latest: dict[Location, int] = {}  # the index of each array of tables' last entry
    for number, first_line, parsed in _statements(text):
        if not first_line.startswith("["):
            paths = [table + path for path in _paths(parsed)]
        else:
            *parents, name = max(_paths(parsed), key=len)
            table = ()
            for key in parents:
                table += (key, latest[(*table, key)]) if (*table, key) in latest else (key,)
            table += (name,)
            if first_line.startswith("[["):
                latest[table] = latest.get(table, -1) + 1
                table += (latest[table],)
            paths = [table[: length + 1] for length in range(len(table))]
        for path in paths:
            lines.setdefault(path, number)
    nearest = (location[:length] for length in range(len(location), 0, -1))
    return next((lines[path] for path in nearest if path in lines), None)


def _statements(text: str) -> Iterator[tuple[int, str, dict[str, Any]]]:
    """Each header or assignment: the fewest lines that parse on their own."""
    pending: list[str] = []
    for number, line in enumerate(text.split("\n"), 1):
        pending.append(line)
        try:
            parsed = tomllib.loads("\n".join(pending) + "\n")
        except tomllib.TOMLDecodeError:
            if len(pending) > MAX_STATEMENT_LINES:
                return
            continue
        if parsed:
            yield number - len(pending) + 1, pending[0].lstrip(), parsed
        pending = []


def _paths(table: dict[str, Any]) -> Iterator[Location]:
    for key, value in table.items():
        yield (key,)
        if isinstance(value, dict):
            yield from ((key, *path) for path in _paths(value))
