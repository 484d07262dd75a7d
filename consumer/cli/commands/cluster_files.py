"""`starwire cluster`."""

import atexit
import gc
import gzip
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO

import click
import msgspec

from clustering.model.algorithm_names import STREAMING
from clustering.model.chronicle import Chronicle
from clustering.model.table import Story
from consumer.cli.options import (
    file_engine_options,
    input_options,
    sources_argument,
    storylines_option,
)
from consumer.engine_options import EngineOptions
from consumer.input.archive import Archive
from consumer.input.left_out import Problems
from consumer.input.records import Decoder
from consumer.input.sources import read_sources
from consumer.offline.edit_file import EditFile
from consumer.progress import track

if TYPE_CHECKING:
    from clustering.model.updates import Update

_encode_lines = msgspec.json.Encoder().encode_lines


@click.command()
@sources_argument(required=True)
@file_engine_options
@click.option(
    "--events",
    type=click.Path(dir_okay=False, writable=True, allow_dash=True),
    help="Also write the event log to this file, as JSON lines. `-` prints it instead.",
)
@click.option(
    "--edits",
    type=click.File("rb"),
    help="Corrections, as JSON lines. Each takes effect once its articles have been read.",
)
@storylines_option
@click.option(
    "--format",
    "style",
    type=click.Choice(["auto", "table", "json", "csv"], case_sensitive=False),
    default="auto",
    help="`auto` is a table on a terminal and JSON lines elsewhere. `csv` has a row for each "
    "article, with its story and storyline.",
)
@click.option(
    "--top",
    type=click.IntRange(min=1),
    metavar="INTEGER",
    default=20,
    help="The stories in the table.",
)
@input_options
def cluster(
    sources: Sequence[str],
    engine: EngineOptions,
    events: str | None,
    edits: BinaryIO | None,
    storylines: bool,
    style: str,
    top: int,
    decoder: Decoder,
) -> None:
    """Cluster files, with no servers.

    A SOURCE is a file of JSON, CSV, xlsx or Parquet; a feed, its address or a list of them; or `-`
    for standard input. A terminal gets the top stories, and a pipe one JSON line per cluster.
    """
    # Nearly all that is made here lives to the end, so a search for garbage is mostly time lost.
    gc.set_threshold(5_000_000)
    settings = engine.settings()
    if events:
        _check_event_log(events, sources, settings.algorithm)
    if edits and settings.algorithm not in STREAMING:
        raise click.UsageError(f"--edits works with {', '.join(STREAMING)}")
    problems = Problems()
    corrections = EditFile(edits.name, edits.read(), problems) if edits else None
    with closing(Archive(track(read_sources(sources, decoder), "Reading"), problems)) as archive:
        stories: list[Story] = []
        chronicle = Chronicle()
        with _event_log(events, storylines) as write:
            if archive:
                from consumer.offline.replay import find_stories

                stories, chronicle = find_stories(
                    archive,
                    settings,
                    engine.batch_size,
                    engine.k,
                    write,
                    corrections,
                    is_last_use=True,
                )
    # Held until the process leaves, which frees them at once and not object by object.
    atexit.register(lambda *_: None, stories, chronicle)
    if events != "-":
        _print(stories, chronicle, style, storylines, top)
    problems.finish(archive.used)


def _print(
    stories: list[Story], chronicle: Chronicle, style: str, storylines: bool, top: int
) -> None:
    is_table = style == "table" or (style == "auto" and sys.stdout.isatty())
    if style == "csv":
        from consumer.cli.display.article_table import print_articles

        print_articles(stories, chronicle.storylines(stories))
    elif is_table and storylines:
        from consumer.cli.display.story_table import print_storylines

        print_storylines(chronicle.storylines(stories), top)
    elif storylines:
        sys.stdout.buffer.write(_encode_lines(chronicle.storylines(stories)))
    elif is_table:
        from consumer.cli.display.story_table import print_stories

        articles = {member.id for story in stories for member in story.members}
        print_stories(stories, len(articles), top)
    else:
        sys.stdout.buffer.write(_encode_lines(map(_line, stories)))


def _check_event_log(name: str, sources: Sequence[str], algorithm: str) -> None:
    if algorithm not in STREAMING:
        raise click.UsageError(
            f"{algorithm} clusters the whole file at once, so it has no events; "
            f"--events works with {', '.join(STREAMING)}"
        )
    log = Path(name)
    inputs = [Path("/dev/stdin" if source == "-" else source) for source in sources]
    if log.is_file() and any(path.exists() and log.samefile(path) for path in inputs):
        raise click.UsageError(f"--events would overwrite the input, {name}")


@contextmanager
def _event_log(name: str | None, of_storylines: bool) -> Iterator[Callable[["Update"], object]]:
    if name is None:
        yield lambda update: None
        return
    with gzip.open(name, "wb", 1) if name.endswith(".gz") else click.open_file(name, "wb") as log:
        yield lambda update: log.write(
            _encode_lines(update.storyline_events if of_storylines else update.events)
        )


class _Line(Story):
    """A story as a pipe gets it, with ids for members."""

    members: list[str]  # type: ignore[assignment]
    secondary: list[str] = []  # noqa: RUF012
    reprints: dict[str, str] = {}  # noqa: RUF012


def _line(story: Story) -> _Line:
    line = _Line(*msgspec.structs.astuple(story))
    line.members = []
    for member in story.members:
        line.members.append(member.id)
        if not member.primary:
            line.secondary.append(member.id)
        if member.reprint_of:
            line.reprints[member.id] = member.reprint_of
    return line
