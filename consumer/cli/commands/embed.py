"""`starwire embed`."""

import signal
import threading
from functools import partial

import click

from clustering.model.settings import EMBEDDING, EngineSettings, Profile
from consumer.cli.options import input_topic_option, kafka_options, log_options, topic_input_options
from consumer.cli.values import Topic
from consumer.errors import CommandError, say
from consumer.input.records import Decoder
from consumer.kafka.access import KafkaOptions


@click.command()
@kafka_options
@input_topic_option
@click.option(
    "--embedded-topic",
    type=Topic(),
    show_default="INPUT-TOPIC.embedded",
    help="The topic to write, which `starwire run` then reads.",
)
@click.option(
    "--profile",
    type=click.Choice(EMBEDDING, case_sensitive=False),
    default="semantic",
    help="The profile of the service that reads it.",
)
@click.option(
    "--model",
    show_default="the profile's",
    help="The embedder: a Hugging Face name or a folder.",
)
@click.option(
    "--embed-batch-size",
    type=click.IntRange(1, 1000),
    metavar="INTEGER",
    default=64,
    help="The most records in one transaction.",
)
@topic_input_options
@log_options
def embed(
    kafka: KafkaOptions,
    input_topic: str,
    embedded_topic: str | None,
    profile: Profile,
    model: str | None,
    embed_batch_size: int,
    decoder: Decoder,
) -> None:
    """Add sentence vectors to documents, ahead of the clusterer.

    Start as many workers as the input topic has partitions: they share them out. Keys, the order
    of each key, retractions and bad records all pass through as they are.
    """
    from clustering.text.embedding import Embedder
    from consumer.clients.embed_worker import Worker, with_vectors
    from consumer.kafka.topics import ensure_topic, partition_count

    target = embedded_topic or f"{input_topic}.embedded"
    if target == input_topic:
        raise click.UsageError("--embedded-topic must differ from --input-topic")
    partitions = partition_count(kafka, input_topic)
    if not partitions:
        raise CommandError(f"there is no topic {input_topic}; create it, or pass --input-topic")
    try:
        embedder = Embedder(model or EngineSettings.for_profile(profile).model or "")
    except ValueError as error:
        raise CommandError(str(error)) from None
    if not embedder.is_pinned:
        say(f"starwire: note: to keep all workers on one revision, use NAME@{embedder.commit}")
    ensure_topic(kafka, target, partitions)
    stopping = threading.Event()
    for stop in (signal.SIGINT, signal.SIGTERM):
        signal.signal(stop, lambda *_: stopping.set())
    Worker(
        kafka,
        source=input_topic,
        target=target,
        partitions=partition_count(kafka, target),
        group=f"starwire-embed.{target}",
        batch_size=embed_batch_size,
        convert=partial(with_vectors, decoder=decoder, embed=embedder.embed),
    ).run(stopping)
