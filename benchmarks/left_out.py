"""Scorers that were each fitted without one source, so that its sets are news to them."""

from benchmarks.rig import in_parallel
from benchmarks.scorer.datasets import datasets
from benchmarks.scorer.pairs import pairs_in
from benchmarks.scorer.training import fitted, save
from clustering.model.settings import EngineSettings
from clustering.recipe import SHIPPED_SCORER, Recipe

SOURCES = {
    "stories/groundnews": "groundnews",
    "stories/ecbplus": "ecbplus",
    "stories/gva": "gva",
    "stories/googlenews_snippets": "googlenews",
    "stories/googlenews_titles": "googlenews",
    "stories/allsides": "allsides",
    "stories/gnews_2025": "gnews",
    "stories/wikinews": "wikinews",
    "stories/chinese": None,
    "stories/vietnamese": "vietnamese",
    "stories/wiki_2025": "wiki",
    "storylines/timeline17": None,
    "wire/rss_2026": None,
    "reuters21578": "reuters",
}
"""Each labelled file, with its source among the training data, or None if it is never fitted on."""


def fit_scorers(folder):
    """Write a scorer for each source into `folder`, under the name of the source that it lacks."""
    samples = in_parallel((_sample, dataset) for dataset in datasets())
    sources = sorted(set(SOURCES.values()) - {None})
    if unknown := set(sources) - {source for source, _ in samples}:
        raise ValueError(f"The training data has no source named {', '.join(unknown)}.")
    in_parallel((_fit_without, source, samples, folder) for source in sources)


def recipe_for(name, folder, profile="news"):
    """The profile's recipe, with the scorer in `folder` that has not seen this file's source."""
    scorer = folder / SOURCES[name] if SOURCES[name] else SHIPPED_SCORER
    return Recipe.of(EngineSettings.for_profile(profile))._replace(scorer=scorer)


def _sample(dataset):
    return dataset.source, pairs_in(dataset)


def _fit_without(source, samples, folder):
    save(fitted([sample for sample in samples if sample[0] != source]), folder / source)
