"""`interlock serve`."""

import click

from interlock.cli.frame import Command, Invocation


@click.command(cls=Command)
@click.option("--host", help="The address to listen on. The default is the setting server.host.")
@click.option(
    "--port",
    type=click.IntRange(0, 65535),
    metavar="PORT",
    help="0 takes a free one. The default is server.port.",
)
@click.option("--name", help="The worker's name, by which it is drained.")
@click.option("--queue", "queues", multiple=True, help="Take runs from this queue only. Repeatable.")
async def serve(
    this: Invocation, host: str | None, port: int | None, name: str | None, queues: tuple[str, ...]
) -> None:
    """Run the daemon: a worker, the HTTP API, the console and metrics.

    It logs to standard error. SIGTERM or Ctrl-C drains it, and it then exits with 0.
    """
    from interlock.api.serve import serve

    await serve(this.config(), host=host, port=port, name=name, queues=queues)
    this.terminal.reply({"state": "stopped"}, ())
