"""`interlock tokens`."""

import click

from interlock.cli.connection import connect
from interlock.cli.frame import Group, Invocation
from interlock.cli.layout import table, when


@click.group(cls=Group, default="list")
def tokens() -> None:
    """Create, list and revoke API tokens."""


@tokens.command()
@click.argument("name")
@click.option(
    "--role",
    "roles",
    multiple=True,
    required=True,
    metavar="ROLE",
    help="viewer, submitter, approver, operator, or a role that approvals name. Repeatable.",
)
async def create(this: Invocation, name: str, roles: tuple[str, ...]) -> None:
    """Create a token and print it, once. What its holder does is recorded under NAME."""
    async with connect(this) as operations:
        token = await operations.tokens.create(name, [role for each in roles for role in each.split(",")])
    this.terminal.reply(token, [token.token])
    this.terminal.say(
        f"Created {token.name} ({', '.join(token.roles)}). Keep the token: it is not shown again."
    )


@tokens.command("list")
async def list_tokens(this: Invocation) -> None:
    """List the tokens' names and roles."""
    async with connect(this) as operations:
        page = await operations.tokens.list()
    rows = ([token.name, ", ".join(token.roles), when(token.created_at)] for token in page.items)
    this.terminal.reply(page, table(["name", "roles", "created"], rows, empty="No tokens."))


@tokens.command()
@click.argument("name")
async def revoke(this: Invocation, name: str) -> None:
    """Revoke a token."""
    async with connect(this) as operations:
        token = await operations.tokens.revoke(name)
    this.terminal.reply(token, [f"Revoked {token.name}."])


@tokens.command()
async def whoami(this: Invocation) -> None:
    """Show the name and roles under which commands act."""
    async with connect(this) as operations:
        me = await operations.tokens.whoami()
    this.terminal.reply(me, [f"{me.name} ({'every role' if '*' in me.roles else ', '.join(me.roles)})"])
