"""A group's rows as cells of text, for a terminal and for Markdown."""

from rich import box
from rich.console import Console
from rich.table import Table as Grid
from rich.text import Text

from benchmarks.results import Figure, Table, number

_VERDICTS = {True: "holds", False: "MISSED", None: "not judged"}


def cells(table: Table) -> list[list[str]]:
    """The heading first. Figures get a column each where all rows have the same ones."""
    labels = list(max(table.rows, key=lambda row: len(row.figures)).figures)
    alike = all(set(row.figures) <= set(labels) for row in table.rows)
    lines = [["Workload", "Unit", *(labels if alike else ["Measured"]), "Ratio", "Target"]]
    for row in table.rows:
        if alike:
            figures = [_figure(row.figures.get(label, Figure())) for label in labels]
        else:
            figures = ["; ".join(f"{label}: {_figure(figure)}" for label, figure in row.figures.items())]
        target = row.target and f"{row.target}: {_VERDICTS[row.holds]}"
        lines.append([row.title, row.unit, *figures, row.comparison, target])
    used = [column for column in zip(*lines, strict=True) if any(column[1:])]
    return [list(line) for line in zip(*used, strict=True)]


def footnotes(table: Table) -> list[str]:
    noted: dict[str, dict[str, None]] = {}
    for row in table.rows:
        for label, figure in row.figures.items():
            if figure.note:
                noted.setdefault(f"{label}: {figure.note}", {})[row.name] = None
    several = len({row.name for row in table.rows}) > 1
    notes = [
        f"{note} ({', '.join(rows)})." if several else f"{note}." for note, rows in sorted(noted.items())
    ]
    return [*notes, *(f"No figure for {problem}" for problem in table.problems)]


def provenance(table: Table) -> str:
    return f"`{table.command}` took {table.seconds:.0f} s on {table.date}: {table.machine}. {table.versions}."


def show(console: Console, title: str, table: Table) -> None:
    heading, *lines = cells(table)
    grid = Grid(*heading, title=title, title_justify="left", box=box.SIMPLE_HEAD)
    for line in lines:
        grid.add_row(*(Text(cell, "red" if cell.endswith(_VERDICTS[False]) else "") for cell in line))
    console.print(grid)
    for note in [*footnotes(table), provenance(table)]:
        console.print(Text("".join(filter(str.isprintable, note))), soft_wrap=True)
    console.print()


def markdown(table: Table) -> str:
    heading, *lines = [[_escaped(cell) for cell in line] for line in cells(table)]
    rows = [f"| {' | '.join(line)} |" for line in [heading, ["---"] * len(heading), *lines]]
    notes = "\n".join(f"- {_escaped(note)}" for note in footnotes(table))
    return "\n\n".join(filter(None, ["\n".join(rows), notes, provenance(table)]))


def _figure(figure: Figure) -> str:
    return "no figure" if figure.problem else "" if figure.value is None else number(figure.value)


def _escaped(text: str) -> str:
    return " ".join(text.split()).replace("|", "\\|").replace("<", "&lt;")
