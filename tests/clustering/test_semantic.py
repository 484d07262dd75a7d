"""The `semantic` profile, on documents' own vectors and on the default model."""

import math

import numpy as np
import pytest

from clustering.engine import Engine
from clustering.model.documents import Document
from tests.clustering.newsroom import Desk, article, ids, vocabulary
from tests.clustering.test_histories import copied


def axis(number, length=16):
    return [float(place == number) for place in range(length)]


@pytest.mark.parametrize(
    ("vector", "reason"),
    [
        (axis(0, 15), "has 15 numbers"),
        ([], "between 1 and"),
        ([math.nan, *axis(0, 15)], "NaN"),
        ([math.inf, *axis(0, 15)], "infinity"),
        (None, "no vector"),
    ],
)
def test_a_bad_vector_is_refused_alone(vector, reason):
    desk, good = Desk("semantic", model=None), [article("ferry", i, vector=axis(0)) for i in (0, 1)]
    desk.feed(good[:1])
    update = desk.feed([article("bad", 0, vector=vector), good[1]])
    [(place, message)] = update.rejected
    assert (place, update.applied) == (0, 1)
    assert reason in message
    assert desk.stories() == ids(good)


@pytest.mark.parametrize("odd", [axis(0, 3), None])
def test_an_odd_first_document_does_not_set_the_length(odd):
    desk, good = Desk("semantic", model=None), [article("ferry", i, vector=axis(0)) for i in (0, 1)]
    update = desk.feed([article("bad", 0, vector=odd), *good])
    assert [place for place, _ in update.rejected] == [0]
    assert desk.stories() == ids(good)


@pytest.mark.parametrize("model", [None, "Xenova/all-MiniLM-L6-v2"])
def test_a_first_batch_of_the_wrong_length_is_outvoted(model):
    desk = Desk("semantic", model=model)
    good = [article("ferry", i, vector=None if model else axis(0)) for i in range(40)]
    desk.feed([article("odd", 0, vector=axis(0, 3))])
    assert not desk.feed(good[:2]).rejected
    desk.engine = Engine(desk.engine.settings, rows=copied(desk.engine.rows()))
    assert not desk.feed(good[2:]).rejected
    assert (
        len(desk.feed([article("odd", i, vector=axis(0, 3)) for i in range(1, 99)]).rejected) == 98
    )


def test_the_same_vector_joins_articles_with_no_word_in_common():
    desk = Desk("semantic", model=None)
    alike = [article(topic, 0, vector=axis(0)) for topic in ("ferry", "boat", "harbour")]
    other = article("comet", 0, vector=axis(1))
    desk.trickle([*alike, other])
    assert desk.stories() == ids(alike, [other])
    assert desk.engine.sizes().vertices == 4


@pytest.mark.parametrize(("words", "shared"), [(8, 0.0), (8, 2.0), (300, 0.0), (300, 2.0)])
def test_close_vectors_join_texts_of_any_length_under_any_model(words, shared):
    """Some models give unrelated texts a cosine of 0.8, as a `shared` part of 2 does here."""
    desk, rng = Desk("semantic", model=None), np.random.default_rng(1)
    common, *subjects = rng.normal(size=(51, 128))

    def told(subject, number):
        vector = shared * common + subjects[subject] + 0.25 * rng.normal(size=128)
        text = " ".join(vocabulary(f"{subject} {number}", words))
        return Document(f"{subject}-{number}", text=text, vector=vector.tolist())

    desk.feed([told(subject, 0) for subject in range(30)])
    stories = [[told(subject, number) for number in range(4)] for subject in range(30, 50)]
    desk.trickle(document for round_ in zip(*stories, strict=True) for document in round_)
    assert all(story in desk.stories() for story in ids(*stories))


def test_the_model_joins_a_paraphrase_that_shares_one_word():
    titles = [
        "Physicians walk out at hospitals, demanding higher salaries",
        "Doctors go on strike in hospitals for better pay",
        "Astronomers photograph a green comet",
    ]
    semantic, news = Desk("semantic"), Desk()
    for desk in (semantic, news):
        desk.feed([Document(str(number), title) for number, title in enumerate(titles)])
    assert semantic.stories() == [["0", "1"], ["2"]]
    assert news.stories() == [["0"], ["1"], ["2"]]
