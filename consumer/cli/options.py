"""The options that several commands share. Each group reaches its command as one object."""

import sys
from collections.abc import Callable, Sequence
from datetime import timedelta
from functools import wraps
from pathlib import Path
from typing import Any, NamedTuple, get_args

import click
from click.core import ParameterSource

from clustering.decoding.decoder import FIELDS
from clustering.model.algorithm_names import NEEDS_K, STREAMING, WHOLE_FILE, check
from clustering.model.settings import EngineSettings, Profile
from consumer.cli.values import (
    Algorithm,
    Assignment,
    Brokers,
    Duration,
    Language,
    OrNone,
    Source,
    Topic,
)
from consumer.durations import spell
from consumer.engine_options import EngineOptions
from consumer.errors import CommandError
from consumer.input.records import Decoder
from consumer.kafka.access import KafkaOptions

Callback = Callable[..., Any]

_REGISTRY_PREFIXES = ("schema.registry.", "basic.auth.", "bearer.auth.")


class _Option(NamedTuple):
    name: str
    add: Callable[[Callback], Callback]


def _option(flags: Sequence[str], **attributes: Any) -> _Option:
    name = flags[-1].removeprefix("--").replace("-", "_")
    return _Option(name, click.option(*flags, name, **attributes))


def _group(
    keyword: str | None, build: Callback, options: Sequence[_Option]
) -> Callable[[Callback], Callback]:
    """A decorator that adds `options`, and passes `build(their values)` as `keyword`."""

    def decorate(command: Callback) -> Callback:
        @wraps(command)
        def bundled(**values: Any) -> Any:
            try:
                built = build(**{o.name: values.pop(o.name) for o in options})
            except ValueError as error:
                raise click.UsageError(str(error)) from None
            return command(**values, **({keyword: built} if keyword else {}))

        decorated: Callback = bundled
        for option in reversed(options):
            decorated = option.add(decorated)
        return decorated

    return decorate


def _setting(name: str, kind: Any, description: str) -> _Option:
    """The option for a field of EngineSettings. Its default is the profile's."""
    default = getattr(EngineSettings(), name)
    shown = [spell(default)]
    for profile in get_args(Profile):
        value = getattr(EngineSettings.for_profile(profile), name)
        if value != default and name != "profile":
            shown.append(f"{profile}: {spell(value)}")
    flag = "--" + name.replace("_", "-")
    return _option([flag], type=kind, help=description, show_default="; ".join(shown))


def _engine(batch_size: int, k: int | None = None, **values: Any) -> EngineOptions:
    source = click.get_current_context().get_parameter_source
    given = {name: v for name, v in values.items() if source(name) is not ParameterSource.DEFAULT}
    options = EngineOptions(given, batch_size, k)
    settings = options.settings()
    check(settings.algorithm, k)
    if settings.model and not settings.embeds:
        raise ValueError("--model has no effect without --profile semantic or multilingual")
    return options


def _engine_options(algorithms: Sequence[str]) -> list[_Option]:
    return [
        _setting(
            "profile",
            click.Choice(get_args(Profile), case_sensitive=False),
            "How articles become vectors, and stars become clusters.",
        ),
        _setting("algorithm", Algorithm(algorithms), f"One of {', '.join(algorithms)}."),
        _setting("beta", float, "The least similarity that makes an edge."),
        _setting("window", OrNone(Duration()), "How long an article stays live, in event time."),
        _setting(
            "max_documents",
            OrNone(click.INT),
            "Past this many live articles, the oldest leave early.",
        ),
        _setting(
            "retention", Duration(), "How long expired articles and ended clusters are remembered."
        ),
        _setting(
            "language", Language(), "The language of articles that have no `lang`; auto detects it."
        ),
        _setting("model", OrNone(click.STRING), "The embedder: a Hugging Face name or a folder."),
        _setting("min_size", int, "Hold a cluster's events back until it has this many members."),
        _option(
            ["--batch-size"],
            type=click.IntRange(min=1),
            metavar="INTEGER",
            default=EngineOptions.batch_size,
            help="The most records in one batch.",
        ),
    ]


engine_options = _group("engine", _engine, _engine_options(STREAMING))
"""Passes `engine: EngineOptions`."""

file_engine_options = _group(
    "engine",
    _engine,
    [
        *_engine_options(STREAMING + WHOLE_FILE),
        _option(
            ["--k"],
            type=click.IntRange(min=1),
            metavar="INTEGER",
            help=f"The number of clusters, for {', '.join(NEEDS_K)}.",
        ),
    ],
)
"""The same, with the algorithms that need all the documents at once."""


def _kafka(
    brokers: str, kafka_option: Sequence[tuple[str, str]], kafka_config: Path | None
) -> KafkaOptions:
    settings = _read_properties(kafka_config) if kafka_config else {}
    settings.update(kafka_option)
    listed = settings.pop("bootstrap.servers", brokers)
    source = click.get_current_context().get_parameter_source("brokers")
    settings.pop("basic.auth.credentials.source", None)  # Only Java's client needs telling.
    names = [name for name in settings if name.startswith(_REGISTRY_PREFIXES)]
    registry = {name.removeprefix(_REGISTRY_PREFIXES[0]): settings.pop(name) for name in names}
    return KafkaOptions(
        listed if source is ParameterSource.DEFAULT else brokers, settings, registry
    )


def _read_properties(path: Path) -> dict[str, str]:
    settings = {}
    for number, line in enumerate(path.read_text(encoding="utf-8-sig").splitlines(), 1):
        if line.strip() and not line.lstrip().startswith("#"):
            try:
                name, value = Assignment().parse(line)
            except ValueError as error:
                raise ValueError(f"{path}:{number}: {error}") from None
            settings[name] = value
    return settings


kafka_options = _group(
    "kafka",
    _kafka,
    [
        _option(["--brokers"], type=Brokers(), default="127.0.0.1:9092", help="Kafka's address."),
        _option(
            ["-X", "--kafka-option"],
            type=Assignment(),
            multiple=True,
            help="Any librdkafka setting, such as security.protocol=SASL_SSL. Repeatable.",
        ),
        _option(
            ["--kafka-config"],
            type=click.Path(exists=True, dir_okay=False, path_type=Path),
            help="A file of librdkafka settings, one NAME=VALUE a line: the place for secrets.",
        ),
    ],
)
"""Passes `kafka: KafkaOptions`."""

input_options = _group(
    "decoder",
    lambda field, date_order: Decoder(dict(field), date_order),
    [
        _option(
            ["--field"],
            type=Assignment(),
            multiple=True,
            help=f"Where your records keep one of {', '.join(FIELDS)}, such as "
            "text=content.body, or one of your own to pass on, such as extra.image=photo. "
            "Repeatable.",
        ),
        _option(
            ["--date-order"],
            type=click.Choice(["dmy", "mdy", "ymd"], case_sensitive=False),
            help="How to read a date such as 01/02/27: day, month or year first.",
        ),
    ],
)
"""Passes `decoder: Decoder`."""


def topic_input_options(command: Callback) -> Callback:
    """As `input_options`, for a command that also has `kafka_options` and reads a topic."""

    @input_options
    @click.option(
        "--schema-registry",
        metavar="URL",
        help="Read Avro, Protobuf and JSON Schema with this registry. Its credentials go in "
        "--kafka-config, as basic.auth.user.info, bearer.auth.* or schema.registry.*.",
    )
    @wraps(command)
    def with_registry(schema_registry: str | None, decoder: Decoder, **options: Any) -> Any:
        kafka = options["config"].kafka if "config" in options else options["kafka"]
        settings = dict(kafka.registry_settings)
        listed = settings.pop("url", None)
        if url := schema_registry or listed:
            decoder.read_framed = _registry(url, settings).read
        return command(decoder=decoder, **options)

    decorated: Callback = with_registry
    return decorated


def _registry(url: str, settings: dict[str, str]) -> Any:
    try:
        from consumer.input.registry import Registry
    except ImportError:
        raise CommandError(
            "--schema-registry needs an extra: pip install 'starwire[registry]'"
        ) from None
    try:
        return Registry(url, settings)
    except ValueError as error:
        raise click.UsageError(str(error)) from None


def _logging(log_level: str, log_format: str) -> None:
    from consumer.logs import configure_logging

    configure_logging(log_level, log_format)


log_options = _group(
    None,
    _logging,
    [
        _option(
            ["--log-level"],
            type=click.Choice(["debug", "info", "warning", "error"], case_sensitive=False),
            default="info",
            help="The least severe messages to log.",
        ),
        _option(
            ["--log-format"],
            type=click.Choice(["auto", "json", "text"], case_sensitive=False),
            default="auto",
            help="`auto` is text on a terminal and JSON lines elsewhere.",
        ),
    ],
)
"""Sets up logging before the command runs, and passes nothing."""

input_topic_option = click.option(
    "--input-topic", type=Topic(), default="news", help="The topic of articles."
)
output_topic_option = click.option(
    "--output-topic", type=Topic(), default="cluster-updates", help="The topic of events."
)
format_option = click.option(
    "--format",
    "readable",
    type=click.Choice(["auto", "table", "json"], case_sensitive=False),
    default="auto",
    callback=lambda _, __, style: style == "table" or (style == "auto" and sys.stdout.isatty()),
    help="`auto` is a table on a terminal and JSON lines elsewhere.",
)
"""Passes `readable: bool`."""
poll_option = click.option(
    "--poll",
    type=OrNone(Duration(least=timedelta(seconds=1))),
    default="5m",
    help="How often to ask feeds for news; `none` asks once.",
)


def sources_argument(required: bool) -> Callable[[Callback], Callback]:
    shown = "SOURCE..." if required else "[SOURCE]..."
    return click.argument("sources", nargs=-1, required=required, type=Source(), metavar=shown)


def rate_option(default: str) -> Callable[[Callback], Callback]:
    return click.option(
        "--rate",
        type=click.FloatRange(min=0.001),
        metavar="NUMBER",
        show_default=default,
        help="The most articles to send in a second.",
    )


storylines_option = click.option(
    "--storylines", is_flag=True, help="Show storylines and their events in the place of stories."
)
