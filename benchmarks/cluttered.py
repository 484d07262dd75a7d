"""What boilerplate costs: story quality on labelled sets with and without clutter added."""

import random

from msgspec.structs import replace

from benchmarks.quality import score
from benchmarks.rig import labelled, table

OUTLETS = [
    "The Varnholt Morning Dispatch",
    "Kessel Bay Observer",
    "Radio Tolmark",
    "orvale.example",
]
WALL = (
    "It looks as if you are using an ad blocker. Our journalism depends on advertising revenue, so "
    "please switch it off for this website or take out a membership. Members enjoy unlimited "
    "articles, puzzles and podcasts on every device. Your request had the reference {}."
)
CLOSING = " Send tips and corrections to the newsroom of {}, and get our morning briefing by email"


def suffix(document, rng, outlets=OUTLETS[:1], named=False):
    outlet = rng.choice(outlets)
    return replace(document, title=f"{document.title} - {outlet}", source=outlet if named else None)


def wall(document, rng):
    is_walled = rng.random() < 0.1
    return replace(document, text=WALL.format(rng.randrange(10**6))) if is_walled else document


def emptied(document, rng):
    is_walled = rng.random() < 0.1 and rng.randrange(10**6) >= 0
    return replace(document, text="") if is_walled else document


def closing(document, rng):
    return replace(document, text=document.text + CLOSING.format(rng.choice(OUTLETS)))


OF_TITLES = {
    "One outlet on every title": suffix,
    "Four outlets": lambda document, rng: suffix(document, rng, OUTLETS),
    "Four outlets, with `source`": lambda document, rng: suffix(document, rng, OUTLETS, True),
}
OF_TEXTS = {
    "A notice as a tenth of the bodies": wall,
    "Those bodies left empty": emptied,
    "A closing line on every text": closing,
}


def rows(name, clutters, strip):
    documents, labels = labelled(f"stories/{name}", lambda record: record["title"])
    documents = list(map(strip, documents))
    for kind, clutter in {"None": lambda document, _: document, **clutters}.items():
        rng = random.Random(3)
        cluttered = [clutter(document, rng) for document in documents]
        yield [kind, *(f"{score(cluttered, labels, 'news', n)[0]:.3f}" for n in (10, 1000))]


def main():
    figures = []
    for name in ("googlenews_snippets", "gva", "vietnamese"):
        titles = rows(name, OF_TITLES, lambda document: replace(document, text=""))
        figures += [[f"{name}, titles alone", *row] for row in titles]
        figures += [[name, *row] for row in rows(name, OF_TEXTS, lambda document: document)]
    table("Boilerplate", ["Set", "Clutter", "Batches of 10", "Batches of 1,000"], figures)


if __name__ == "__main__":
    main()
