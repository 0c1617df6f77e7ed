"""`interlock queues`."""

import click

from interlock.cli.connection import connect
from interlock.cli.frame import Group, Invocation
from interlock.cli.layout import badge, table, when
from interlock.reports.wording import count


@click.group(cls=Group)
def queues() -> None:
    """List, pause and resume queues."""


@queues.command("list")
async def list_queues(this: Invocation) -> None:
    """List the queues, with the runs that have not started."""
    async with connect(this) as operations:
        page = await operations.queues.list()
    rows = (
        [q.name, badge("paused" if q.paused else "active"), f"{q.queued:,}", when(q.oldest_queued_at)]
        for q in page.items
    )
    this.terminal.reply(page, table(["queue", "state", "queued", "oldest"], rows, empty="No queues in use."))


@queues.command()
@click.argument("name")
async def pause(this: Invocation, name: str) -> None:
    """Start no new run from a queue. Those that have started go on."""
    async with connect(this) as operations:
        queue = await operations.queues.pause(name)
    this.terminal.reply(queue, [f"Paused the queue {queue.name}, with {count(queue.queued, 'run')} queued."])


@queues.command()
@click.argument("name")
async def resume(this: Invocation, name: str) -> None:
    """Start runs from a paused queue again."""
    async with connect(this) as operations:
        queue = await operations.queues.resume(name)
    this.terminal.reply(queue, [f"Resumed the queue {queue.name}, with {count(queue.queued, 'run')} queued."])
