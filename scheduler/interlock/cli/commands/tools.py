"""`interlock tools`."""

import click

from interlock.cli.connection import connect
from interlock.cli.frame import Group, Invocation
from interlock.cli.layout import badge, dim, table


@click.group(cls=Group)
def tools() -> None:
    """See what the workers offer."""


@tools.command("list")
async def list_tools(this: Invocation) -> None:
    """List each tool with its class, its resources and the live workers that have it."""
    async with connect(this, tools=True) as operations:
        page = await operations.tools.list()
    rows = (
        [
            f"{tool.name}@{tool.version}" if tool.version else tool.name,
            badge(tool.effect),
            ", ".join(tool.resources) or dim("-"),
            ", ".join(tool.workers) or dim("-"),
            tool.description.partition("\n")[0],
        ]
        for tool in page.items
    )
    empty = "No tools. Name a module under `tools` in interlock.toml, or start a worker that has some."
    this.terminal.reply(page, table(["tool", "effect", "resources", "workers", "does"], rows, empty=empty))
