"""Briefings of two stories, made from articles that are then left out of the stream."""

import random
from collections import Counter, defaultdict
from datetime import timedelta
from statistics import mean

from clustering.model.documents import Document

_SPAN = timedelta(days=2)


def with_briefings(documents, labels, is_first, most=100):
    """The stream and its labels. A briefing comes before both of its stories, or after both."""
    rng, stories = random.Random(7), defaultdict(list)
    for place, label in enumerate(labels):
        places = stories[label[0]]
        if len(label) == 1 and _is_near(documents[place], documents[(places or [place])[0]]):
            places.append(place)
    unused = [p for p in stories.values() if len({documents[i].text or i for i in p}) >= 3]
    rng.shuffle(unused)
    briefings, left_out = [], set()
    while unused and len(briefings) < most:
        one = unused.pop()
        other = next((p for p in unused if _is_near(documents[p[0]], documents[one[0]])), None)
        if other:
            unused.remove(other)
            told = [documents[rng.choice(places)] for places in (one, other)]
            left_out |= {(d.title, d.text) for d in told}
            place = min(one + other) if is_first else max(one + other)
            text = "\n\n".join(filter(None, (field for d in told for field in (d.title, d.text))))
            date, name = documents[place].published_at, f"briefing-{len(briefings)}"
            briefing = Document(name, "", text, date, lang=told[0].lang)
            briefings.append((place + 0.5 - is_first, briefing, labels[one[0]] + labels[other[0]]))
    kept = [
        (place, document, labels[place])
        for place, document in enumerate(documents)
        if (document.title, document.text) not in left_out
    ]
    _, stream, truth = zip(*sorted(kept + briefings, key=lambda entry: entry[0]), strict=True)
    return list(stream), list(truth)


def landed(stream, labels, clusters):
    """The shares of the briefings that are in both of their stories, and that merged them.

    A cluster stands for a story if it is that story's largest, or that story is its commonest.
    """
    held, homes, briefings = defaultdict(Counter), defaultdict(Counter), []
    for document, own, names in zip(stream, labels, clusters, strict=True):
        if document.id.startswith("briefing-"):
            briefings.append((own, names))
        else:
            held[names[0]][own[0]] += 1
            homes[own[0]][names[0]] += 1

    def stands_for(name, label):
        count = held[name][label]
        return count and count in (max(held[name].values()), max(homes[label].values()))

    outcomes = []
    for own, names in briefings:
        ones, others = ({name for name in names if stands_for(name, label)} for label in own)
        outcomes.append((bool(ones and others and len(ones | others) > 1), bool(ones & others)))
    return [mean(column) for column in zip(*outcomes, strict=True)]


def _is_near(one, other):
    return not one.published_at or abs(one.published_at - other.published_at) <= _SPAN
