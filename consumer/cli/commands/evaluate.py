"""`starwire evaluate`."""

import sys
from collections.abc import Sequence
from contextlib import closing
from dataclasses import replace

import click
import msgspec

from consumer.cli.options import file_engine_options, format_option, input_options, sources_argument
from consumer.cli.values import Betas
from consumer.engine_options import EngineOptions
from consumer.errors import EXIT_FAILED, CommandError
from consumer.input.archive import Archive
from consumer.input.left_out import Problems
from consumer.input.records import Decoder
from consumer.input.sources import read_sources
from consumer.offline.ground_truth import Labels
from consumer.progress import track


@click.command()
@sources_argument(required=True)
@click.option("--labels", default="labels", help="The field with an article's true stories.")
@click.option(
    "--sweep",
    type=Betas(),
    is_flag=False,
    flag_value="0.1:0.4:0.05",
    help="Score several betas: 0.2,0.3 or FIRST:LAST:STEP. Alone it means 0.1:0.4:0.05.",
)
@file_engine_options
@format_option
@input_options
def evaluate(
    sources: Sequence[str],
    labels: str,
    sweep: Sequence[float] | None,
    engine: EngineOptions,
    readable: bool,
    decoder: Decoder,
) -> None:
    """Score the clusters of a labelled file.

    Gives extended BCubed, pairwise F, Jaccard, overlap and churn, and BCubed for the storylines.
    Articles without labels are clustered, but not scored.
    """
    settings = engine.settings()
    problems = Problems()
    truth = Labels(labels)
    entries = truth.collect(read_sources(sources, decoder, [labels]))
    with closing(Archive(track(entries, "Reading"), problems)) as archive:
        if not archive:
            problems.finish(0)
            raise click.exceptions.Exit(EXIT_FAILED)
        if not truth.by_id:
            raise CommandError(f"no article has {labels!r}; name another field with --labels")
        from consumer.offline.scores import score

        # The user's own beta is always among them, for comparison.
        reports = [
            score(archive, truth.by_id, replace(settings, beta=beta), engine.batch_size, engine.k)
            for beta in sorted({settings.beta, *(sweep or ())})
        ]
    if readable:
        from consumer.cli.display.score_table import print_scores

        print_scores(reports)
    else:
        sys.stdout.buffer.write(msgspec.json.Encoder().encode_lines(reports))
    problems.finish(archive.used)
