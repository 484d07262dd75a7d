"""The options that `run` and the `stream` and `edit` commands share."""

import re
from collections.abc import Callable, Sequence
from functools import wraps
from itertools import chain
from typing import Any

import click

from clustering.decoding.bad_records import BadRecord
from clustering.decoding.dates import parse_time
from consumer.cli.options import input_topic_option, kafka_options, output_topic_option
from consumer.cli.values import Parsed, Topic
from consumer.service.config import ServiceConfig, Start


class StartPosition(Parsed):
    name = "earliest|latest|time"

    def parse(self, text: str) -> Start:
        if text.lower() == "earliest":
            return "earliest"
        if text.lower() == "latest":
            return "latest"
        try:
            return parse_time(text)
        except BadRecord:
            raise ValueError(
                "give earliest, latest or a time such as 2027-01-31T09:30:00Z"
            ) from None


class TopicList(Parsed):
    name = "topic,..."

    def parse(self, text: str) -> Sequence[str]:
        return [Topic().parse(name.strip()) for name in text.removesuffix(",").split(",")]


class HostList(Parsed):
    name = "host,..."

    def parse(self, text: str) -> Sequence[str]:
        names = [name.strip() for name in text.removesuffix(",").split(",")]
        if not all(re.fullmatch(r"[\w.*-]+(:\d+)?", name) for name in names):
            raise ValueError(f"{text!r} is not a host name such as news.example.com")
        return names


class Pattern(Parsed):
    name = "regex"

    def parse(self, text: str) -> re.Pattern[str]:
        try:
            return re.compile(text)
        except re.error as error:
            raise ValueError(f"{text!r} is not a regular expression: {error}") from None


class Prefix(Parsed):
    name = "text"

    def parse(self, text: str) -> str:
        if not text or "{" in text or "}" in text:
            raise ValueError("give a prefix that has no braces")
        return text


redis_option = click.option(
    "--redis",
    "redis_url",
    metavar="URL",
    default=ServiceConfig.redis_url,
    help="Redis, or any node of a Redis Cluster: redis://[USER:PASSWORD@]HOST:PORT/DB, or "
    "rediss:// for TLS.",
)
redis_prefix_option = click.option(
    "--redis-prefix",
    type=Prefix(),
    default=ServiceConfig.redis_prefix,
    help="Starts the name of every key.",
)
allowed_host_option = click.option(
    "--allowed-host",
    "allowed_hosts",
    type=HostList(),
    multiple=True,
    callback=lambda _, __, lists: tuple(chain.from_iterable(lists)),
    help="A name under which HTTP is served too, such as a proxy's. `*` matches anything. "
    "Repeatable.",
)


def naming_a_stream(command: Callable[..., None]) -> Callable[..., None]:
    """Adds the options that name a stream, and passes them and any like them as `config`."""

    @kafka_options
    @redis_option
    @redis_prefix_option
    @input_topic_option
    @output_topic_option
    @wraps(command)
    def configured(input_topic: str, **options: Any) -> None:
        names = options.keys() & ServiceConfig.__annotations__
        fields = {name: options.pop(name) for name in names}
        command(config=ServiceConfig(input_topics=(input_topic,), **fields), **options)

    return configured
