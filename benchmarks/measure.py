"""The measure by which every change to the engine is judged. It takes a few minutes.

Each labelled set is scored by a scorer that was fitted without its source. Speed is that of
`starwire cluster`, beside the last release.
"""

import compileall
import os
import subprocess
import sys
from itertools import product
from pathlib import Path
from statistics import mean
from tempfile import TemporaryDirectory

from benchmarks.commands import fastest, lines
from benchmarks.quality import score
from benchmarks.rig import dated, partly_labelled, table
from benchmarks.scorer.datasets import datasets
from benchmarks.scorer.pairs import pairs_in
from benchmarks.scorer.training import fitted, save
from benchmarks.storylines import bcubed_f
from benchmarks.wires import reuters_companies
from clustering.model.settings import EngineSettings
from clustering.recipe import Recipe
from tests.upgrades.released import COMMITS, REPOSITORY, released_code

SOURCES = {
    "groundnews": "groundnews",
    "ecbplus": "ecbplus",
    "gva": "gva",
    "googlenews_snippets": "googlenews",
    "googlenews_titles": "googlenews",
    "vietnamese": "vietnamese",
    "wiki_2025": "wiki",
    **dict.fromkeys(["allsides", "gnews_2025", "wikinews", "chinese"]),
}
"""Each labelled set, with its source among the scorer's training data, or None."""
WIRES = ("reuters21578", "wire/rss_2026", "wire/lanka")
_BATCHES = (20, 1000)


def left_out_recipes(folder):
    """By source, the recipe with a scorer that was fitted on all the other sources."""
    shipped = Recipe.of(EngineSettings())
    samples = [(dataset.source, pairs_in(dataset)) for dataset in datasets()]
    recipes = {None: shipped}
    for source in {*SOURCES.values(), "reuters"} - {None}:
        save(fitted([pairs for other, pairs in samples if other != source]), folder / source)
        recipes[source] = shipped._replace(scorer=folder / source)
    return recipes


def scores(documents, labels, recipe):
    return [score(documents, labels, "news", batch, recipe)[0] for batch in _BATCHES]


def quality(recipes):
    rows = {
        name: scores(*partly_labelled(f"stories/{name}"), recipes[source])
        for name, source in SOURCES.items()
    }
    rows["Mean"] = list(map(mean, zip(*rows.values(), strict=True)))
    rows["Wire: developments on rss_2026"] = scores(
        *partly_labelled("wire/rss_2026"), recipes[None]
    )
    rows["Wire: companies on Reuters"] = scores(*reuters_companies(), recipes["reuters"])
    for name, source in (("storylines/timeline17", None), ("stories/wiki_2025", "wiki")):
        found = [bcubed_f(name, batch, recipes[source])[0] for batch in _BATCHES]
        rows[f"Storylines: {Path(name).name}"] = found
    return [[name, *(f"{f:.3f}" for f in row)] for name, row in rows.items()]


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
    with TemporaryDirectory() as name:
        folder = Path(name)
        if "quality" in parts:
            header = ["Set", *(f"Batches of {batch:,}" for batch in _BATCHES)]
            table("BCubed F, with the source left out", header, quality(left_out_recipes(folder)))
        if "speed" in parts:
            header = ["Wire", "Seconds", "The release's", "Start-up", "The release's"]
            header += ["Faster, less start-up", "Faster in all"]
            table("`starwire cluster`", header, (speed(wire, folder) for wire in WIRES))


if __name__ == "__main__":
    main(sys.argv[1:] or ["quality", "speed"])
