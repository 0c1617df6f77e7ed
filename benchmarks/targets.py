"""Whether a row meets its target. A target whose figures are missing is neither met nor missed."""

from collections.abc import Callable

from benchmarks.bench import ENGINES, RIVALS
from benchmarks.results import Row, number, ratio

OURS = ENGINES["interlock"]


def against_rival(row: Row, better: Callable[[list[float]], float]) -> float | None:
    """Interlock's figure over the better rival's. It takes both rivals to know which that is."""
    labels = [OURS, *(ENGINES[name] for name in RIVALS)]
    values = [row.figures[label].value for label in labels if label in row.figures]
    known = [value for value in values if value is not None]
    if len(known) < len(labels):
        return None
    times = known[0] / better(known[1:])
    row.comparison = f"{number(times)} times the rival"
    return times


def faster_than_rival(row: Row, least: float) -> Row:
    row.target = f"at least {least:g}"
    if (times := against_rival(row, max)) is not None:
        row.holds = times >= least
    return row


def sooner_than_rival(row: Row, most: float) -> Row:
    row.target = f"at most {most:g}"
    if (times := against_rival(row, min)) is not None:
        row.holds = times <= most
    return row


def grows_at_most(row: Row, most: float) -> Row:
    """From its first figure to its last."""
    first, *_, last = row.figures.values()
    row.target = f"at most {most:g}"
    if (times := ratio(last, first)) is not None:
        row.comparison, row.holds = f"{number(times)} times", times <= most
    return row


def stays_under(row: Row, ceiling: float) -> Row:
    *_, last = row.figures.values()
    row.target = f"under {ceiling:g}"
    if last.value is not None:
        row.holds = last.value < ceiling
    return row
