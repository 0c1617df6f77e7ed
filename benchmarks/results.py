"""What the suite found, in the shape of its JSON file."""

import statistics
from collections.abc import Iterator
from contextlib import contextmanager

import msgspec

from benchmarks.jobs import NoFigure


class Figure(msgspec.Struct):
    samples: list[float] = []
    problem: str | None = None  # why there is no figure
    note: str = ""

    @property
    def value(self) -> float | None:
        return statistics.median(self.samples) if self.samples and not self.problem else None

    @contextmanager
    def measuring(self) -> Iterator[None]:
        """One failure voids the samples that passed."""
        try:
            yield
        except NoFigure as error:
            self.samples, self.problem = [], self.problem or str(error)


class Row(msgspec.Struct):
    title: str
    unit: str
    figures: dict[str, Figure]
    comparison: str = ""
    target: str = ""
    holds: bool | None = None  # None where a figure that the target needs is missing
    name: str = ""  # as `--only` takes it


class Table(msgspec.Struct):
    """One group's rows, with what is needed to measure them again."""

    rows: list[Row]
    command: str
    date: str
    machine: str
    versions: str
    seconds: float
    partial: bool  # tiny, or with rows or engines left out

    @property
    def problems(self) -> list[str]:
        return [
            f"{row.title}, {label}: {figure.problem}"
            for row in self.rows
            for label, figure in row.figures.items()
            if figure.problem
        ]


Results = dict[str, Table]


def ratio(over: Figure, under: Figure) -> float | None:
    return over.value / under.value if over.value is not None and under.value else None


def number(value: float) -> str:
    """Three significant figures, or four just above 1, where ratios differ."""
    if value >= 100 or value == int(value):
        return f"{float(f'{value:.3g}'):,.0f}"
    return f"{value:.3f}" if 1 <= value < 1.2 else f"{value:#.3g}"


def encode(results: Results) -> bytes:
    return msgspec.json.format(msgspec.json.encode(results), indent=1) + b"\n"
