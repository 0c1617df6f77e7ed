"""A group's rows as a plain SVG of bars. Each row has its own scale, which starts at zero."""

from xml.sax.saxutils import escape

from benchmarks.results import Row, Table, number

WIDTH, MARGIN, LABEL, BAR, LINE, HEADING = 760, 16, 150, 500, 19, 34
_OURS, _OTHERS, _FLOOR = "#1f6feb", "#8c959f", "#d0d7de"
_COLOURS = {"LangGraph": _OTHERS, "DBOS": _OTHERS, "The limit": _FLOOR, "Loop": _OTHERS, "Waves": _OTHERS}


def chart(title: str, table: Table) -> str:
    shapes, top = [], 0
    for row in table.rows:
        top += HEADING
        shapes += _bars(row, top)
        top += LINE * len(row.figures)
    height = top + MARGIN
    return "\n".join(
        [
            f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {WIDTH} {height}" width="{WIDTH}" '
            'role="img" font-family="sans-serif" font-size="12" fill="#1f2328">',
            f"<title>{escape(title)}</title>",
            f'<rect width="{WIDTH}" height="{height}" fill="#ffffff"/>',
            *shapes,
            "</svg>\n",
        ]
    )


def _bars(row: Row, top: int) -> list[str]:
    sense = "more is better" if row.unit.endswith("/s") else "less is better"
    shapes = [
        f'<text x="{MARGIN}" y="{top - 6}"><tspan font-weight="bold">{escape(row.title)}</tspan> '
        f"({escape(row.unit)}; {sense})</text>"
    ]
    longest = max((figure.value or 0 for figure in row.figures.values()), default=0) or 1
    for place, (label, figure) in enumerate(row.figures.items()):
        y, length = top + place * LINE, BAR * max(figure.value or 0, 0) / longest
        colour = _COLOURS.get(label, _OURS)
        text = "no figure" if figure.value is None else number(figure.value)
        shapes += [
            f'<text x="{LABEL - 8}" y="{y + 12}" text-anchor="end">{escape(label)}</text>',
            f'<rect x="{LABEL}" y="{y}" width="{length:.1f}" height="15" fill="{colour}"/>',
            f'<text x="{LABEL + length + 6:.1f}" y="{y + 12}">{text}</text>',
        ]
    return shapes
