"""The reference in docs/commands.md is made from the code. Running this file writes it again."""

import inspect
from pathlib import Path

import click

from interlock.cli.entry import root

MANUAL = Path(__file__).parents[2] / "docs" / "commands.md"
MARK = "<!-- The rest is generated: python tests/cli/test_manual.py -->\n"
SHARED = ("json", "config", "help")
FILTER = ("states", "of_plan", "queue", "status", "search", "since", "until")


def reference(group: click.Group = root, path: str = "interlock") -> str:
    text = ""
    for name in group.list_commands(click.Context(group)):
        command = group.get_command(click.Context(group), name)
        if isinstance(command, click.Group):
            text += f"\n## {name}\n\n{inspect.cleandoc(command.help)}\n{reference(command, f'{path} {name}')}"
        else:
            text += f"\n## {name}\n" * (group is root) + entry(command, f"{path} {name}")
    return text


def entry(command: click.Command, path: str) -> str:
    context = click.Context(command)
    options = [p for p in command.params if isinstance(p, click.Option) and p.name not in SHARED]
    usage = [piece for piece in command.collect_usage_pieces(context) if options or piece != "[OPTIONS]"]
    filtered = any(option.name == "of_plan" for option in options)
    records = [o.get_help_record(context) for o in options if not (filtered and o.name in FILTER)]
    rows = [
        f"| `{flag}` | {meaning.partition('  [')[0]} |".replace("N|@", "N\\|@") for flag, meaning in records
    ]
    text = f"\n### `{' '.join([path, *usage])}`\n\n{inspect.cleandoc(command.help)}\n"
    text += "\nIt takes the [filter](#filters).\n" * filtered
    return text + ("\n".join(["", "| Option | Meaning |", "|---|---|", *rows, ""]) if rows else "")


def current() -> str:
    return MANUAL.read_text().partition(MARK)[0] + MARK + reference()


def test_the_manual_describes_todays_commands():
    assert MANUAL.read_text() == current(), "run: python tests/cli/test_manual.py"


if __name__ == "__main__":
    MANUAL.write_text(current())
