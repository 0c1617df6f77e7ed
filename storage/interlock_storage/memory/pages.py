"""One page of a listing in memory."""

from collections.abc import Iterable
from typing import TypeVar

from interlock_storage import rules

Row = TypeVar("Row")


def page(
    found: Iterable[tuple[rules.Position, Row]], cursor: str | None, limit: int, *, newest_first: bool
) -> tuple[list[Row], str | None]:
    ordered = sorted(found, key=lambda item: item[0], reverse=newest_first)
    if cursor is not None:
        last = rules.read_cursor(cursor)
        ordered = [item for item in ordered if (item[0] < last if newest_first else item[0] > last)]
    return [row for _, row in ordered[:limit]], rules.next_cursor([item[0] for item in ordered], limit)
