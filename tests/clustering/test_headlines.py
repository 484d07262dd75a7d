"""A story's headline is plain news, and keeps up with the story."""

import random
from datetime import timedelta

import pytest

from clustering.labelling.headlines import plainness
from clustering.model.documents import Document
from tests.clustering.newsroom import START, Desk, article, vocabulary


def headline(desk):
    return max(desk.latest.values(), key=lambda event: event.size).headline


@pytest.mark.parametrize(
    ("title", "url"),
    [
        ("Opinion: the island ferry strike shames us all", None),
        ("Island ferry strike live: crews walk out", None),
        ("Island ferry crews walk out - as it happened", None),
        ("Will the island ferry strike ever end?", None),
        ("Kommentar | Der Streik der Fähren trifft die Falschen", None),
        ("¿Cuándo acabará la huelga del ferry", None),
        ("The island ferry strike shames us all", "https://post.example/opinion/2026/ferry"),
    ],
)
@pytest.mark.parametrize("place", range(3))
def test_plain_news_is_preferred(title, url, place):
    desk, plain = Desk(language="en"), "Island ferry crews walk out over pay"
    reports = [article("ferry", n, title=title, url=url) for n in range(3)]
    reports[place] = article("ferry", place, title=plain)
    desk.trickle(reports)
    assert headline(desk) == plain


@pytest.mark.parametrize(
    "title",
    [
        "Live ammunition found at island school",
        "Opinion polls put the opposition ahead",
        "Direct flights to the island resume in May",
        "Police: two held after harbour fire",
    ],
)
def test_a_genre_named_in_passing_is_plain_news(title):
    assert plainness(title, "https://post.example/news/live-ammunition-found") == 1


def developing(stage, count, day):
    """Reports that share the story's words, and those of their own stage."""
    for number in range(count):
        rng = random.Random(f"{stage} {number}")
        words = rng.sample(vocabulary("mill"), 17) + rng.sample(vocabulary(stage, 9), 6)
        date = START + timedelta(day, hours=number / 4)
        yield Document(
            f"{stage}{number}", f"Mill owners {stage} today ({number})", " ".join(words), date
        )


def test_a_development_takes_the_headline_and_a_straggler_does_not():
    desk = Desk()
    desk.trickle(developing("negotiate", 20, day=0))
    before = headline(desk)
    desk.trickle(developing("shrug", 1, day=2))
    assert headline(desk) == before
    desk.trickle(developing("collapse", 4, day=3))
    assert [len(story) for story in desk.stories()] == [25]
    assert "collapse" in headline(desk)


@pytest.mark.parametrize(
    "lesser",
    [
        "to end the island ferry strike over pay.",
        "The walkout comes as ferry owners cut pay.",
        "They left the island ferry at dawn over pay.",
        "Island ferry crews walked out after talks with the",
        "Island ferry crews walked out after long ta...",
    ],
)
@pytest.mark.parametrize("place", range(3))
def test_a_sentence_that_stands_by_itself_is_preferred(lesser, place):
    desk, whole = Desk(language="en"), "Island ferry crews walked out over pay."
    titles = [whole if number == place else lesser for number in range(3)]
    desk.trickle([article("ferry", n, title=title) for n, title in enumerate(titles)])
    assert headline(desk) == whole


def test_a_title_without_the_story_s_keywords_is_passed_over():
    desk, telling = Desk(language="en"), " ".join(vocabulary("ferry")).capitalize()[:150]
    prompts = [article("ferry", n, title=f"Sign in to read report {n}") for n in range(3)]
    desk.trickle([*prompts, article("ferry", 3, title=telling)])
    assert headline(desk) == telling.strip()


@pytest.mark.parametrize(
    ("first", "rest"),
    [
        ("The island's ferry crews met on Monday with Gov. Ames and U.S. Navy staff.", " More."),
        ('The owners of the island ferry called the strike "needless."', " Crews differ."),
        ("Strike! The crews of the island ferry have walked out.", " Talks go on."),
        ("Die Besatzungen der Inselfähren streiken ab dem 3. Januar.", " Es geht um Lohn."),
        ("岛上渡轮的船员周一因工资问题举行罢工。", "谈判仍在继续。"),
        ("Island ferry crews walked out " + "and stayed out " * 12 + "all day.", " Talks go on."),
    ],
)
def test_an_article_without_a_title_is_headed_by_its_first_sentence(first, rest):
    [event] = Desk().feed([Document("a", text=first + rest)]).events
    assert event.headline == event.added[0].title == first


def test_an_endless_first_sentence_is_cut_between_words():
    [event] = Desk().feed([Document("a", text="Ferries " * 50)]).events
    assert event.headline == ("Ferries " * 15).strip() + "…"


@pytest.mark.parametrize("ampersand", ["&", "&amp;", "&amp;amp;", "&#38;", "&amp;#x26;"])
@pytest.mark.parametrize("field", ["title", "text"])
def test_no_headline_shows_a_character_reference(ampersand, field):
    written = "Caf&eacute; owners&#39; R&amp;D fund".replace("&", ampersand)
    [event] = Desk().feed([Document("a", **{field: written})]).events
    assert event.headline == "Café owners' R&D fund"
