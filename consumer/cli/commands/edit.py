"""`starwire edit`: corrects a running stream's stories and storylines."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from functools import wraps
from typing import Any, NamedTuple

import click
import msgspec

from clustering.decoding.bad_records import BadRecord
from clustering.decoding.edit_records import read_edit
from clustering.model.edits import Edit, EditState, Submission, new_id
from consumer.cli.options import (
    format_option,
)
from consumer.cli.service_options import naming_a_stream
from consumer.errors import CommandError, printable, say
from consumer.kafka.edit_sender import EditSender
from consumer.service.config import ServiceConfig
from consumer.service.provisioning import Topics
from consumer.service.redis_client import connect_redis, explain_redis
from consumer.service.topic_names import Names
from state.connection import REDIS_ERRORS
from state.queries.edits import by_articles, edits_of, find_edit, find_storyline, is_taken
from state.queries.reader import Reader

Command = Callable[..., None]


class _Target(NamedTuple):
    config: ServiceConfig
    stream: str

    @contextmanager
    def reader(self) -> Iterator[Reader]:
        url = self.config.redis_url
        try:
            with closing(connect_redis(url, must_answer=False)) as redis:
                yield Reader(redis, self.config.key_prefix, self.stream)
        except REDIS_ERRORS as error:
            raise CommandError(f"cannot read Redis: {explain_redis(error, url)}") from None

    def write(self, made: Submission) -> None:
        """Prints the id, and says what became of it."""
        topic = Names(self.stream, self.config.output_topic).edits
        sender = EditSender(self.config.kafka, Topics(self.config.kafka).check_edits)
        place, state, is_seen = sender.send(topic, made), None, False
        with suppress(CommandError), self.reader() as reader:
            is_seen, state = is_taken(reader, *place), find_edit(reader, made.id, undone=True)
        if is_seen and state and state.status == "refused":
            raise CommandError(f"the edit was refused: {state.reason}")
        click.echo(printable(made.id))
        if not is_seen:
            say("starwire: Kafka has it, and it takes effect when the service reads it")
        elif state and state.status == "waiting":
            say("starwire: it names an unknown article, and waits a minute for that to come")
        elif state and state.reason:
            say(f"starwire: it is undone, but {state.reason}")


@click.group()
def edit() -> None:
    """Correct a stream's stories or storylines, or list or undo corrections.

    Where an ARTICLE is asked for, a story's id stands for that story's lead article. A storyline's
    stands for its chief story, and implies --storylines.
    """


def _targeted(command: Command) -> Command:
    @wraps(command)
    def targeted(config: ServiceConfig, **options: Any) -> None:
        command(_Target(config, config.input_topics[0]), **options)

    return naming_a_stream(targeted)


def _action(name: str, summary: str, *arguments: Callable[[Command], Command]) -> None:
    @_targeted
    @click.option("--id", "id_", help="A name for the edit. It replaces any other of that name.")
    @click.option("--by", help="Who makes the edit.")
    @click.option(
        "--storylines",
        "level",
        flag_value="storyline",
        help="Correct storylines: whole stories move, and a headline names the storyline.",
    )
    def make(target: _Target, id_: str | None, documents: Sequence[str] | str, **more: Any) -> None:
        named = [documents] if isinstance(documents, str) else documents
        fields = {"id": id_ or new_id(), "action": name, "documents": named, **more}
        made = _read(fields)
        try:
            with target.reader() as reader:
                made = by_articles(reader, made)
                fields |= {"documents": made.documents, "level": made.level}
        except CommandError as error:
            say(f"starwire: {error}; every id is taken for an article's")
        target.write(Submission(made.id, _read(fields)))

    for argument in reversed(arguments):
        make = argument(make)
    edit.command(name, help=summary)(make)


def _read(fields: dict[str, Any]) -> Edit:
    try:
        return read_edit(fields)
    except BadRecord as reason:
        raise click.UsageError(str(reason)) from None


def _articles(count: int, shown: str) -> Callable[[Command], Command]:
    return click.argument("documents", nargs=count, required=True, metavar=shown)


_action("together", "Make these articles' stories one.", _articles(-1, "ARTICLE ARTICLE..."))
_action(
    "apart",
    "Keep two articles, or two groups, in different stories.",
    _articles(-1, "ARTICLE ARTICLE..."),
    click.option("--split-at", type=int, help="How many of the articles are on the first side."),
)
_action("move", "Move articles to the last one's story.", _articles(-1, "ARTICLE ARTICLE..."))
_action("detach", "Make a story of just these articles.", _articles(-1, "ARTICLE..."))
_action(
    "headline",
    "Give an article's story a headline.",
    _articles(1, "ARTICLE"),
    click.argument("text"),
)


@edit.command()
@click.argument("ids", nargs=-1, required=True, metavar="ID...")
@_targeted
@click.option("--by", help="Who undoes them.")
def undo(target: _Target, ids: Sequence[str], by: str | None) -> None:
    """Take edits back. Those that they overrode stand again."""
    with suppress(CommandError), target.reader() as reader:
        if unknown := [id_ for id_ in ids if not find_edit(reader, id_)]:
            say(f"starwire: the stream shows no edit named {', '.join(unknown)}")
    for id_ in ids:
        target.write(Submission(id_, None, by=by))


@edit.command("list")
@click.argument("story", required=False)
@_targeted
@format_option
def list_edits(target: _Target, story: str | None, readable: bool) -> None:
    """List the edits of the stream, or of one story or storyline, oldest first."""
    with target.reader() as reader:
        row = reader.survivor(story) or find_storyline(reader, story) if story else None
        if story and not row:
            raise CommandError(f"there is no story {story}")
        states = edits_of(reader, row)
    for state in reversed(states):
        click.echo(printable(_line(state)) if readable else msgspec.json.encode(state))


def _line(state: EditState) -> str:
    parts = [
        state.id,
        f"{state.at:%Y-%m-%d %H:%M}" if state.at else None,
        f"{state.status:10}",
        " ".join([state.action, *state.documents]),
        "(storylines)" if state.level == "storyline" else None,
        state.text and f'"{state.text}"',
        state.by and f"by {state.by}",
        state.reason and f"({state.reason})",
    ]
    return "  ".join(filter(None, parts))
