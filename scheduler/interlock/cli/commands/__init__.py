"""One module for each command, or group of commands. `cli.entry.COMMANDS` names them."""
