"""The command line: thin wrappers of the library."""

from showtell.cli.app import main

__all__ = ["main"]
