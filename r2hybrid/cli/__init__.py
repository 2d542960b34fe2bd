"""The command line. Each command imports what it needs when it runs, so that none waits for another's libraries."""

from r2hybrid.cli.app import main

__all__ = ["main"]
