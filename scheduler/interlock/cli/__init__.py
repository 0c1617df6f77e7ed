"""The `interlock` command."""

from interlock.cli.entry import main

__all__ = ["main"]
