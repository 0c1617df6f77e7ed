"""Two sources, of which one is closed, and the label that says so."""

from interlock import Failed, tool

NOTES = [
    "A read changes nothing, so it can be retried.",
    "A write can be retried if the server drops a repeated idempotency key.",
    "A time-out does not show that a payment failed.",
]


@tool(effect="read_only")
def search_notes(word: str) -> list[str]:
    """Find the notes that hold a word."""
    return [f"{note} [{number}]" for number, note in enumerate(NOTES, 1) if word.lower() in note.lower()]


@tool(effect="read_only")
def search_archive(query: str) -> list[str]:
    raise Failed("the archive is closed")


@tool(effect="read_only")
def label(text: str, missing: dict[str, str]) -> str:
    return "\n".join([*(f"PARTIAL: nothing from {source} ({why})." for source, why in missing.items()), text])
