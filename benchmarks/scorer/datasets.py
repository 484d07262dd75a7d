"""The streams that the scorer learns from.

Each labelled set comes in several forms, so that its length, case or dates cannot give it away.
The wires have no labels, so two periods of one are laid over each other: a pair from different
periods is of one genre at most. Reuters after April and Lanka after 26 November are left out.
"""

import random
import re
from datetime import UTC, datetime, timedelta
from typing import NamedTuple

from msgspec.structs import replace
from scipy.cluster.hierarchy import DisjointSet

from benchmarks.rig import dated, embedded, labelled, partly_labelled, records
from benchmarks.scorer.synthetic import TemplateMaker, foreign_templates, unknown_language
from benchmarks.wires import TICKER, without_tickers
from clustering.model.documents import Document

_EARNINGS = re.compile(r"\bcts\b|qtr|dividend|split", re.IGNORECASE)


SHARES = {"reuters": 3.0, "wiki": 0.3, "languages": 0.4, "made up": 0.2, "long_articles": 0.3}
"""Any other source has a share of 1. Only Reuters has real templates, and wiki's labels are of
storylines. The rest of these have no labels of their own."""
_EMBEDDED = 6000
"""How many of an English set's documents also come with embeddings."""


class Dataset(NamedTuple):
    source: str
    weight: float
    """Its share of its source."""
    streams: list[list[tuple[Document, object]]]
    """Documents, each with its label or None."""
    is_overlaid: bool = False
    """The labels are then the periods."""


def datasets():
    names = ["groundnews", "ecbplus", "gva", "googlenews_snippets", "googlenews_titles"]
    ground, ecb, gva, snippets, titles = map(_stream, names)
    wiki, vietnamese, allsides, gnews, wikinews = map(
        _stream, ["wiki_2025", "vietnamese", "allsides", "gnews_2025", "wikinews"]
    )
    forms = {
        "groundnews": [
            (1, ground),
            (0.5, _mixed(ground)),
            (0.4, _undated(_lower(_opening(ground, 14)))),
        ],
        "ecbplus": [
            (1, ecb),
            (0.3, _titles(ecb)),
            (0.15, _credited(_titles(ecb))),
            (0.5, _mixed(ecb)),
            (0.3, _lower(_opening(ecb, 40))),
        ],
        "gva": [
            (1.5, gva),
            (0.4, _titles(gva)),
            (0.15, _credited(_titles(gva[:2000]))),
            (0.4, _mixed(gva)),
            (0.4, _undated(_opening(gva[3000:4500], 80))),
        ],
        "googlenews": [(0.7, snippets), (1, titles), (0.4, snippets[::12]), (0.4, titles[::12])],
        "wiki": [(0.5, wiki)],
        "vietnamese": [(0.3, vietnamese), (0.2, _mixed(vietnamese))],
        "allsides": [(1, allsides), (0.4, _titles(allsides))],
        "gnews": [(1, gnews), (0.3, _undated(gnews[:6000]))],
        "wikinews": [(1, wikinews), (0.4, _titles(wikinews)), (0.4, _opening(wikinews, 40))],
        "semeval": [(1, _paired("semeval22"))],
        "telegram": [(0.3, _paired("telegram_ru"))],
    }
    for name in [*names, "allsides", "gnews_2025", "wikinews"]:
        labels = [label for _, label in _stream(name)]
        stream = zip(embedded(f"stories/{name}")[:_EMBEDDED], labels, strict=False)
        forms[name.partition("_")[0]].append((1, list(stream)))
    for source, weighted in forms.items():
        yield from (Dataset(source, weight, [stream]) for weight, stream in weighted)
    templates = TemplateMaker([d for d, _ in wiki], [d for d, _ in gva[:1500]])
    for source, stream in {"groundnews": ground, "ecbplus": ecb, "gva": gva}.items():
        yield Dataset(source, 0.4, [templates.stream(stream) for _ in range(150)])
    rng, translated = (
        random.Random(3),
        list(zip(*labelled("languages/eight_languages"), strict=True)),
    )
    for code in sorted({document.lang for document, _ in translated}):
        reports = [(d, labels[0]) for d, labels in translated if d.lang == code]
        yield Dataset("languages", 0.05, [reports, _opening(reports, 20)])
        yield Dataset("languages", 0.05, [foreign_templates(rng, reports) for _ in range(40)])
    yield Dataset("made up", 0.4, [unknown_language(rng) for _ in range(300)])
    yield from _wires()


def _stream(name):
    documents, labels = partly_labelled(f"stories/{name}")
    return [(d, some[0] if some else None) for d, some in zip(documents, labels, strict=True)]


def _paired(name):
    """Only some pairs of these documents are judged. The others are taken to be unrelated."""
    documents = dated(f"pairs/{name}")
    stories = DisjointSet(document.id for document in documents)
    for pair in records(f"pairs/{name}.pairs"):
        if pair["same"]:
            stories.merge(pair["a"], pair["b"])
    return [(replace(document, published_at=None), stories[document.id]) for document in documents]


def _wires():
    reuters = [d for d in dated("reuters21578") if d.published_at]

    def companies(first, last):
        days = (d for d in reuters if first <= f"{d.published_at:%m-%d}" <= last)
        return [(without_tickers(document), _company(document)) for document in days]

    yield Dataset("reuters", 3.5, [companies("02-26", "03-12") + companies("04-08", "04-29")])
    # A template can burst too, as at the start of the earnings season.
    calm = [
        (d, None) for d, _ in companies("02-26", "03-05") if not _EARNINGS.search(d.title + d.text)
    ]
    yield Dataset("reuters", 0.7, [calm + companies("03-16", "03-19")])
    spring = [d for d, _ in companies("02-26", "04-05")]
    yield Dataset("reuters", 1.5, [_overlaid(spring, datetime(1987, 2, 26, tzinfo=UTC), 21)], True)
    yield Dataset(
        "reuters", 0.7, [_mixed(_overlaid(spring, datetime(1987, 2, 26, tzinfo=UTC), 21))], True
    )
    lanka = _overlaid(dated("wire/lanka"), datetime(2025, 10, 16, tzinfo=UTC), 21)
    yield Dataset("lanka", 1.5, [lanka], True)
    yield Dataset("lanka", 0.4, [_opening(lanka, 25)], True)
    politics = _overlaid(dated("long_articles"), datetime(2018, 4, 1, tzinfo=UTC), 252)
    yield Dataset("long_articles", 0.5, [politics], True)


def _company(document):
    tickers = {ticker.split(".")[0] for ticker in TICKER.findall(document.title + document.text)}
    return tickers.pop() if len(tickers) == 1 and TICKER.search(document.title) else None


def _overlaid(documents, start, days):
    stream = []
    for document in documents:
        period, time = divmod(document.published_at - start, timedelta(days))
        if period in (0, 1):
            stream.append((replace(document, published_at=start + time), period))
    return sorted(stream, key=lambda pair: pair[0].published_at)


def _titles(stream):
    return [(replace(d, text=""), label) for d, label in stream if len(d.title.split()) > 4]


def _opening(stream, words):
    return [(replace(d, text=" ".join(d.text.split()[:words])), label) for d, label in stream]


def _mixed(stream):
    """Whole articles among bare titles, and among pieces such as the parts of a roundup."""
    rng = random.Random(2)

    def changed(document):
        words, form = document.text.split(), rng.random()
        if form < 0.15 and document.title:
            return replace(document, text="")
        if form < 0.5 and len(words) > 16:
            start = rng.randrange(len(words) - 8)
            return replace(
                document, title="", text=" ".join(words[start : start + rng.randint(8, 80)])
            )
        return document

    return [(changed(document), label) for document, label in stream]


def _credited(stream):
    """Each title ends in the name of an outlet, and some are repeated under another."""
    rng, credited = random.Random(4), []
    for document, label in stream:
        for _ in range(rng.choice([1, 1, 2])):
            names = ("".join(rng.choices("bdlmrstaeiou", k=7)) for _ in range(rng.randint(1, 3)))
            title = f"{document.title} - {' '.join(names).title()}"
            credited.append((replace(document, title=title), label))
    return credited


def _lower(stream):
    return [(replace(d, title=d.title.lower(), text=d.text.lower()), label) for d, label in stream]


def _undated(stream):
    return [(replace(d, published_at=None), label) for d, label in stream]
