"""A few tools that work on text."""

from interlock import Failed, tool


@tool(effect="read_only")
def split(text: str) -> list[str]:
    return text.split()


@tool(effect="read_only")
def shout(text: str) -> str:
    return text.upper()


@tool(effect="read_only")
def drop_last_word(text: str) -> str:
    return text.rpartition(" ")[0]


@tool(effect="read_only")
def slug(text: str, feedback: str | None = None) -> str:
    """Careless about spaces until it is told, as a model might be."""
    return text.lower().replace(" ", "-") if feedback else text.lower()


@tool(effect="read_only")
def translate(text: str, language: str) -> str:
    raise Failed(f"there is no dictionary for {language}")
