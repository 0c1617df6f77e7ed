"""`interlock outcomes`."""

from functools import partial

import click

from interlock.cli.connection import connect
from interlock.cli.frame import Group, Invocation
from interlock.cli.layout import badge, glimpse, table, when
from interlock.cli.pages import collect


@click.group(cls=Group)
def outcomes() -> None:
    """See the writes that may or may not have applied."""


@outcomes.command("list")
@click.option("--run", metavar="RUN", help="Only this run's.")
async def list_outcomes(this: Invocation, run: str | None) -> None:
    """List the calls whose outcome is unknown, oldest first. `runs resolve` settles one."""
    async with connect(this) as operations:
        page = await collect(partial(operations.outcomes.list, run=run))
    rows = (
        [
            each.run,
            each.task,
            str(each.attempt),
            when(each.since),
            "a person" if each.needs_person else "its reconciler",
            each.idempotency_key,
            [badge(each.effect), f" {each.tool} {glimpse(each.args)}"],
        ]
        for each in page.items
    )
    headings = ["run", "task", "attempt", "since", "waits for", "idempotency key", "call"]
    this.terminal.reply(page, table(headings, rows, empty="No outcome is unknown."))
