"""Errors that a person can act on. The command line shows each as one line."""

import re
import sys

EXIT_FAILED = 1
EXIT_USAGE = 2
EXIT_BAD_RECORDS = 3
"""The command did its work, but left out records that it could not use."""

# Control characters, line separators, the marks that reorder text, and lone surrogates.
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


class CommandError(Exception):
    """Ends the command. The message names the cause and, where there is one, the remedy."""


def printable(text: str) -> str:
    """Spells out whatever a terminal would obey instead of showing, line breaks included."""
    return _UNPRINTABLE.sub(lambda found: ascii(found[0])[1:-1], text)


def say(message: str) -> None:
    """One line for the user, apart from the command's output."""
    print(printable(message), file=sys.stderr, flush=True)


def counted(count: int, noun: str, plural: str | None = None) -> str:
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"
