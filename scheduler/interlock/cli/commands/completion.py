"""`interlock completion`."""

import click
from click.shell_completion import get_completion_class

from interlock.cli.entry import COMPLETION_VARIABLE, root
from interlock.cli.frame import Command, Invocation


@click.command(cls=Command)
@click.argument("shell", type=click.Choice(["bash", "zsh", "fish"]))
def completion(this: Invocation, shell: str) -> None:
    """Print a shell's completion script.

    Load it from the shell's start-up file, as with `eval "$(interlock completion bash)"`.
    """
    completer = get_completion_class(shell)
    assert completer is not None
    script = completer(root, {}, "interlock", COMPLETION_VARIABLE).source()
    this.terminal.reply({"shell": shell, "script": script}, script.expandtabs().splitlines())
