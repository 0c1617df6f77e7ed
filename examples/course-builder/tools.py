"""Puts a course together, checks that its code parses, and saves it."""

import ast
import hashlib
import os
import re
from dataclasses import dataclass
from pathlib import Path

import platformdirs

from interlock import tool

HOME = Path(os.environ.get("INTERLOCK_HOME") or platformdirs.user_data_path("interlock")).expanduser()


@dataclass
class Build:
    text: str
    errors: list[str]


@tool(effect="read_only")
def assemble(title: str, headings: list[str], texts: list[str]) -> str:
    chapters = (f"## {heading}\n\n{text.strip()}\n" for heading, text in zip(headings, texts, strict=True))
    return "\n".join([f"# {title}\n", *chapters])


@tool(effect="read_only")
def build(text: str) -> Build:
    """Parse each Python block. None is run."""
    blocks = re.findall(r"```python\n(.*?)```", text, re.DOTALL)
    errors = [] if blocks else ["there is no python block"]
    for number, block in enumerate(blocks, 1):
        try:
            ast.parse(block)
        except SyntaxError as error:
            errors.append(f"block {number}, line {error.lineno}: {error.msg}")
    return Build(text, errors)


@tool(effect="idempotent")
def publish(text: str) -> str:
    """Safe to repeat, since the file is named by its content."""
    path = HOME / "courses" / f"{hashlib.sha256(text.encode()).hexdigest()[:12]}.md"
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, encoding="utf-8")
    return str(path)
