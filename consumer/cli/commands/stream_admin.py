"""`starwire stream`: looks at a stream, and resolves its stops."""

import json
import sys
from collections.abc import Callable
from dataclasses import replace
from functools import partial

import click

from consumer.cli.options import (
    engine_options,
    topic_input_options,
)
from consumer.cli.service_options import (
    StartPosition,
    naming_a_stream,
)
from consumer.engine_options import EngineOptions
from consumer.errors import CommandError, counted, printable
from consumer.input.records import Decoder
from consumer.progress import track
from consumer.service.config import ServiceConfig

_yes_option = click.option("--yes", "-y", is_flag=True, help="Do not ask first.")


@click.group()
def stream() -> None:
    """Inspect, verify, seek or rebuild a stream."""


def _stream_command(command: Callable[..., None]) -> click.Command:
    return stream.command()(naming_a_stream(command))


@_stream_command
@click.option("--json", "as_json", is_flag=True, help="Print one JSON object.")
def inspect(config: ServiceConfig, as_json: bool) -> None:
    """Show where a stream stands, its settings, and what would stop it."""
    from consumer.service.admin.inspection import open_stream, summarise

    with open_stream(config) as opened:
        summary = summarise(opened)
    if as_json:
        click.echo(json.dumps(summary))
        return
    for name, value in summary.items():
        if isinstance(value, dict):
            value = ", ".join(f"{key} {item}" for key, item in value.items())
        click.echo(f"{name.replace('_', ' '):16}{'none' if value is None else value}")


@_stream_command
@click.option("--repair", is_flag=True, help="Have the leader rewrite a Redis that differs.")
def verify(config: ServiceConfig, repair: bool) -> None:
    """Compare every row in Redis with the changelog. The service may be running."""
    from consumer.service import stops
    from consumer.service.admin import inspection

    with inspection.open_stream(config) as opened:
        truth, differences = inspection.verify(opened)
        for difference in differences:
            click.echo(printable(difference))
        if not truth.head:
            raise inspection.no_state(opened)
        if not truth.intact:
            raise stops.changelog_damaged(opened.names)
        if not differences:
            rows = counted(truth.tables.rows(), "row")
            click.echo(f"Redis equals the changelog at batch {truth.head.batch}: {rows}.")
        elif repair:
            opened.store.void()
            click.echo("The leader will rewrite Redis now, or when it next starts.")
        else:
            remedy = opened.names.command("verify --repair")
            raise CommandError(f"Redis differs from the changelog; to mend it, run {remedy}")


@_stream_command
@click.option("--start", type=StartPosition(), required=True, help="Where to go on reading.")
@_yes_option
def seek(config: ServiceConfig, yes: bool) -> None:
    """Move a stream's place in its input, and keep its stories. Stop the service first."""
    from consumer.service.admin import repairs
    from consumer.service.admin.inspection import open_stream

    with open_stream(config) as opened:
        _confirm(
            yes,
            f"{opened.names.input} will be read from {config.start}. Unread records before that "
            "are skipped for good, and records after it are taken again.",
        )
        head = repairs.seek(opened)
    click.echo(f"The next offsets of {opened.names.input} are {head.input_offsets}.")


@_stream_command
@click.option(
    "--start",
    type=StartPosition(),
    default=ServiceConfig.start,
    help="Where to begin reading again.",
)
@_yes_option
@engine_options
@topic_input_options
def rebuild(config: ServiceConfig, engine: EngineOptions, decoder: Decoder, yes: bool) -> None:
    """Cluster the input again under new settings, and publish what differs. Stop the service first.

    Stories keep their ids. Settings that are not given keep their stored values, but --field,
    --date-order and --schema-registry must be given as to `run`.
    """
    from consumer.offline.replay import load_engine
    from consumer.service.admin import rebuilding
    from consumer.service.admin.inspection import open_stream

    with open_stream(replace(config, engine=engine, decoder=decoder)) as opened:
        _confirm(
            yes,
            f"{opened.names.input} will be clustered again from {config.start} on, and subscribers "
            "will be sent the difference. Articles that are not read again stay in their stories.",
        )
        load_engine(engine.settings())
        outcome = rebuilding.rebuild(opened, partial(track, description="Clustering batches"))
    click.echo(
        f"{outcome.moved:,} of {counted(outcome.articles, 'article')} changed story, in "
        f"{counted(outcome.events, 'event')}. `starwire run` goes on from here."
    )


def _confirm(yes: bool, consequence: str) -> None:
    if not yes:
        click.echo(consequence, err=True)
        try:
            agreed = click.confirm("Go on?", err=True)
        except click.Abort:
            agreed = False
        if not agreed:
            hint = "" if sys.stdin.isatty() else "; pass --yes to go on without being asked"
            raise CommandError(f"nothing was changed{hint}")
