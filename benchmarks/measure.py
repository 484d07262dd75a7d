"""The measure by which every change to the engine is judged. It takes a few minutes.

`quality` scores each labelled set by a scorer that was fitted without its source. `speed` times
`starwire cluster` beside the last release. `peers`, which runs only when named, sets the product
beside two recipes of library calls.
"""

import compileall
import os
import subprocess
import sys
from functools import partial
from itertools import product
from pathlib import Path
from statistics import mean
from tempfile import TemporaryDirectory

from benchmarks import peers
from benchmarks.commands import fastest, lines
from benchmarks.left_out import fit_scorers, recipe_for
from benchmarks.quality import EVENTS, score
from benchmarks.rig import dated, in_parallel, partly_labelled, table
from benchmarks.storylines import LABELLED, bcubed_f, venezuela
from benchmarks.wires import reuters_companies
from tests.upgrades.released import COMMITS, REPOSITORY, released_code

PARTS = ("quality", "peers", "speed")
SETS = [*EVENTS, "allsides", "gnews_2025", "wikinews", "chinese", "vietnamese", "wiki_2025"]
MEANS = {"Mean of the first five": SETS[:5], "Mean of the next four": SETS[5:9], "Mean": SETS}
WIRES = ("reuters21578", "wire/rss_2026", "wire/lanka")
_BATCHES = (20, 1000)


def _stories(name, batch, recipe):
    return score(*partly_labelled(name), "news", batch, recipe)[0]


def _companies(batch, recipe):
    return score(*reuters_companies(), "news", batch, recipe)[0]


def _storylines(name, batch, recipe):
    return bcubed_f(name, batch, recipe)[0]


def quality(scorers):
    """`scorers` is the folder that `fit_scorers` has filled."""

    def left_out(measure, name):
        return partial(measure, name, recipe=recipe_for(name, scorers))

    def figures(measures):
        calls = ((measure, batch) for measure in measures.values() for batch in _BATCHES)
        results = iter(in_parallel(calls))
        return {title: [next(results) for _ in _BATCHES] for title in measures}

    rows = figures({name: left_out(_stories, f"stories/{name}") for name in SETS})
    for title, names in MEANS.items():
        rows[title] = list(map(mean, zip(*(rows[name] for name in names), strict=True)))
    without_reuters = recipe_for("reuters21578", scorers)
    rows |= figures(
        {
            "Wire: developments on rss_2026": left_out(_stories, "wire/rss_2026"),
            "Wire: companies on Reuters": partial(_companies, recipe=without_reuters),
            "Wire: companies on Reuters, as shipped": partial(_companies, recipe=None),
            **{f"Storylines: {Path(name).name}": left_out(_storylines, name) for name in LABELLED},
            "Storylines: share of Venezuela in one": venezuela,
        }
    )
    return [[title, *(f"{f:.3f}" for f in row)] for title, row in rows.items()]


def speed(name, folder):
    """Start-up is the time that the first ten documents take."""
    documents = [document for document in dated(name) if document.title or document.text]
    whole, opening = folder / "whole.jsonl", folder / "opening.jsonl"
    whole.write_bytes(lines(documents))
    opening.write_bytes(lines(documents[:10]))
    codes = REPOSITORY, released_code(max(COMMITS))
    for code, package in product(codes, ("clustering", "consumer")):
        compileall.compile_dir(code / package, quiet=1)  # As pip would.
    runs = [_cluster(code, path) for code in codes for path in (whole, opening)]
    fastest(1, *runs)  # The first run compiles.
    ours, our_start, theirs, their_start = fastest(5, *runs)
    seconds = ours - our_start, theirs - their_start, our_start, their_start
    ratios = seconds[1] / seconds[0], theirs / ours
    return name, *(f"{s:.2f}" for s in seconds), *(f"{ratio:.2f}x" for ratio in ratios)


def _cluster(code, path):
    command = [sys.executable, "-m", "consumer", "cluster", path]
    environment = os.environ | {"PYTHONPATH": str(code)}
    return lambda: subprocess.run(
        command, cwd=code, env=environment, check=True, capture_output=True
    )


def main(parts):
    if unknown := [part for part in parts if part not in PARTS]:
        sys.exit(f"There is no part {unknown[0]}. Choose from: {', '.join(PARTS)}.")
    with TemporaryDirectory() as name:
        folder = Path(name)
        if "quality" in parts or "peers" in parts:
            fit_scorers(folder)
        if "quality" in parts:
            header = ["Set", *(f"Batches of {batch:,}" for batch in _BATCHES)]
            table("BCubed F, with the source left out", header, quality(folder))
        if "peers" in parts:
            peers.report(folder)
        if "speed" in parts:
            header = ["Wire", "Seconds", "The release's", "Start-up", "The release's"]
            header += ["Faster, less start-up", "Faster in all"]
            table("`starwire cluster`", header, (speed(wire, folder) for wire in WIRES))


if __name__ == "__main__":
    main(sys.argv[1:] or ["quality", "speed"])
