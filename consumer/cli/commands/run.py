"""`starwire run`."""

import gc
import os
import re
import signal
import sys
from collections.abc import Sequence
from itertools import chain
from typing import Any

import click

from consumer.cli.options import (
    engine_options,
    kafka_options,
    log_options,
    output_topic_option,
    topic_input_options,
)
from consumer.cli.service_options import (
    Pattern,
    StartPosition,
    TopicList,
    allowed_host_option,
    redis_option,
    redis_prefix_option,
)
from consumer.cli.values import Address, Duration
from consumer.durations import spell
from consumer.errors import EXIT_FAILED
from consumer.service.config import ServiceConfig
from consumer.service.stops import Stalled
from consumer.service.topic_names import Names


@click.command()
@kafka_options
@redis_option
@redis_prefix_option
@click.option(
    "--input-topic",
    type=TopicList(),
    multiple=True,
    show_default="news",
    help="A topic of articles. Each is a stream with its own stories. Repeatable.",
)
@click.option(
    "--input-pattern",
    type=Pattern(),
    help="Every topic whose whole name matches is a stream, new ones too.",
)
@output_topic_option
@click.option(
    "--start",
    type=StartPosition(),
    default=ServiceConfig.start,
    help="Where a new stream begins. One that has state goes on from where it was.",
)
@click.option(
    "--http",
    type=Address(),
    default="{}:{}".format(*ServiceConfig.http),
    help="Where to serve the story page, queries, metrics and probes.",
)
@allowed_host_option
@click.option(
    "--edit-token",
    metavar="TOKEN",
    help="Lets whoever has it edit stories over HTTP and on the page. Give it in the environment, "
    "since other users can see a command line.",
)
@click.option(
    "--linger",
    type=Duration(),
    default=spell(ServiceConfig.linger),
    help="How long a batch waits for more records after its first.",
)
@click.option(
    "--session-timeout",
    type=Duration(),
    default=spell(ServiceConfig.session_timeout),
    help="How long an instance may be silent before another takes its streams.",
)
@engine_options
@topic_input_options
@log_options
def run(
    input_topic: Sequence[Sequence[str]], input_pattern: re.Pattern[str] | None, **options: Any
) -> None:
    """Run the service: articles in, cluster events out.

    Instances with the same output topic share the streams, and stand by for each other.
    """
    listed = tuple(chain.from_iterable(input_topic))
    topics = listed if listed or input_pattern else ServiceConfig.input_topics
    config = ServiceConfig(input_topics=topics, input_pattern=input_pattern, **options)
    for topic in topics:
        if not Names(topic, config.output_topic).can_be_a_stream:
            raise click.UsageError(f"{topic} cannot be an input: the service or Kafka writes it")

    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
    gc.set_threshold(20_000)  # Batches make many objects and no cycles: the default costs a tenth.
    from consumer.service.instance import Service

    service = Service(config)

    def finish(number: int, _frame: object) -> None:
        if not service.has_begun:
            sys.exit(0)
        service.stop()
        signal.signal(number, signal.SIG_DFL)  # Asked twice, it goes at once.

    signal.signal(signal.SIGTERM, finish)
    signal.signal(signal.SIGINT, finish)
    try:
        with service.listening():
            service.run()
    except Stalled as stall:
        click.echo(f"starwire: {stall}; nothing is lost, and a new start goes on", err=True)
        os._exit(EXIT_FAILED)  # Python would wait for the thread.
