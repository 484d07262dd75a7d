"""The `starwire` command: its options, its subcommands and what they show."""

from consumer.cli.entry import main

__all__ = ["main"]
