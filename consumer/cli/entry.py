"""The `starwire` command: finds the subcommand, and turns errors into one line."""

import atexit
import io
import os
import signal
import sys
from collections.abc import Sequence
from contextlib import suppress
from pkgutil import resolve_name
from typing import NoReturn

import click

from consumer.errors import EXIT_FAILED, EXIT_USAGE, CommandError, printable

# Only the command that runs is imported: Kafka, Redis and numba each slow the start.
COMMANDS = {
    "demo": "consumer.cli.commands.demo:demo",
    "run": "consumer.cli.commands.run:run",
    "cluster": "consumer.cli.commands.cluster_files:cluster",
    "produce": "consumer.cli.commands.produce:produce",
    "watch": "consumer.cli.commands.watch:watch",
    "edit": "consumer.cli.commands.edit:edit",
    "evaluate": "consumer.cli.commands.evaluate:evaluate",
    "embed": "consumer.cli.commands.embed:embed",
    "stream": "consumer.cli.commands.stream_admin:stream",
}


class _LazyGroup(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        command: click.Command = resolve_name(COMMANDS[cmd_name])
        _name_variables(command)
        return command


def _name_variables(command: click.Command) -> None:
    """click's own prefix would put the command's name into each variable."""
    for option in command.params:
        name = max(option.opts, key=len).lstrip("-")
        # Consent to a destructive step is given each time, never left in the environment.
        if isinstance(option, click.Option) and name != "yes":
            option.envvar = "STARWIRE_" + name.upper().replace("-", "_")
    if isinstance(command, click.Group):
        for subcommand in command.commands.values():
            _name_variables(subcommand)


@click.group(
    cls=_LazyGroup,
    context_settings={
        "help_option_names": ["-h", "--help"],
        "show_default": True,
        "max_content_width": 100,
    },
)
@click.version_option(package_name="starwire")
def starwire() -> None:
    """Turns a Kafka topic of news articles into live, overlapping stories.

    Every option is also an environment variable: --batch-size is STARWIRE_BATCH_SIZE.
    """


def main() -> NoReturn:
    status = EXIT_FAILED
    # Registered first, so it runs last. Taking numba's modules apart would cost a quarter of the
    # time that a small file takes.
    atexit.register(lambda: _leave(status))
    status = run(sys.argv[1:])
    sys.exit(status)


def _leave(status: int) -> NoReturn:
    for stream in (sys.stdout, sys.stderr):
        with suppress(OSError):
            stream.flush()
    os._exit(status)


def run(arguments: Sequence[str]) -> int:
    """Runs a command, and returns its exit status."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # for headlines on a terminal that is not UTF-8
    try:
        status = starwire.main(arguments, "starwire", standalone_mode=False) or 0
        sys.stdout.flush()
    except click.exceptions.NoArgsIsHelpError as error:
        error.show()
        status = EXIT_USAGE
    except click.ClickException as error:
        status = _fail(error.format_message() + _origin(error), error.exit_code)
    except CommandError as error:
        status = _fail(str(error))
    except click.Abort:
        status = 128 + signal.SIGINT
    except BrokenPipeError:
        status = EXIT_FAILED  # the reader left, as `head` does
    except OSError as error:
        subject = f"{error.filename}: " if error.filename else ""
        status = _fail(subject + (error.strerror or str(error)))
    except SystemExit as error:
        status = error.code if isinstance(error.code, int) else EXIT_FAILED
    return status


def _origin(error: click.ClickException) -> str:
    """Points at the environment when a wrong value is not on the command line."""
    if isinstance(error, click.BadParameter) and error.ctx and error.param and error.param.name:
        source = error.ctx.get_parameter_source(error.param.name)
        if source is click.core.ParameterSource.ENVIRONMENT:
            return f" (set by {error.param.envvar})"
    return ""


def _fail(message: str, status: int = EXIT_FAILED) -> int:
    click.echo("starwire: " + printable(" ".join(message.split())), err=True)
    return status
