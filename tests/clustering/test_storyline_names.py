"""A storyline's name is a phrase from its stories' headlines, or else one of those headlines."""

import pytest

from clustering.labelling.storyline_names import StoryLabels, label_storyline


def stories(names, keywords, *headlines):
    """The first is the largest."""
    return [
        StoryLabels(str(place), 3 if place else 5, headline, names, keywords)
        for place, headline in enumerate(headlines)
    ]


FLOODS = stories(
    "Vessen",
    "vessen floods dyke",
    "Dyke gives way as water rises",
    "Army Sent To Vessen Floods",
    "Vessen floods close the railway",
)


@pytest.mark.parametrize(
    ("name", "names", "keywords", "headlines"),
    [
        (
            "Hochwasser in Vessen",
            "Vessen",
            "hochwasser vessen deich",
            ["Hochwasser in Vessen: Deich bricht", "Bahn fährt nach Hochwasser wieder"],
        ),
        (
            "Паводок у Вессені",  # noqa: RUF001
            "Вессені",
            "паводок вессені",
            ["Паводок у Вессені: дамбу прорвало", "Паводок зупинив потяги"],  # noqa: RUF001
        ),
        ("维森洪灾", "", "维森 洪灾 堤坝", ["维森洪灾冲垮堤坝", "军队驰援维森洪灾"]),
        ("فيضانات فيسن", "", "فيضانات فيسن", ["فيضانات فيسن تغلق الطرق", "ضحايا فيضانات فيسن"]),
    ],
)
def test_a_phrase_is_quoted_whole_in_any_script(name, names, keywords, headlines):
    assert label_storyline(stories(names, keywords, *headlines)).name == name


def test_the_plainest_spelling_is_taken_and_its_story_is_cited():
    labels = label_storyline(FLOODS)
    assert labels.name == "Vessen floods"
    assert "2" in labels.cited


@pytest.mark.parametrize(
    ("names", "keywords", "headlines"),
    [
        ("Senate", "senate passes", ["Senate passes the ferry bill", "Senate passes a budget"]),
        ("Kestrel", "kestrel flight", ["Kestrel Flight 12 is late", "Kestrel Flight 40 lands"]),
        ("Red Cross Vessen", "red cross", ["Red Cross Vessen shuts", "Fans thank the Red Cross"]),
        ("Vessen", "vessen", ["Mayor of Vessen resigns today", "A new school for Vessen"]),
    ],
    ids=["verb", "number", "part of a name", "lone name"],
)
def test_a_headline_is_better_than_a_fragment(names, keywords, headlines):
    assert label_storyline(stories(names, keywords, *headlines)).name == headlines[0]


def test_a_name_in_many_headlines_can_stand_alone():
    headlines = [f"Vessen {verb}" for verb in ("votes", "counts", "waits", "protests", "decides")]
    assert label_storyline(stories("Vessen", "vessen", *headlines)).name == "Vessen"


def test_a_phrase_of_small_stories_does_not_name_a_large_one():
    large = StoryLabels("large", 90, "Bridge falls into the harbour", "Avery", "bridge harbour")
    assert label_storyline([*FLOODS, large]).name == large.headline


def test_the_present_name_stays_while_a_headline_has_it():
    assert label_storyline(FLOODS, "Vessen Floods").name == "Vessen Floods"
    assert label_storyline(FLOODS, "Vessen").name == "Vessen"
    assert label_storyline(FLOODS, "Vessen dyke").name == "Vessen floods"


def test_a_headline_stays_the_name_until_another_story_is_much_larger():
    first, second = stories("", "", "Ferry crews walk out over pay", "Port shuts for the winter")
    assert label_storyline([first, second], second.headline).name == second.headline
    assert label_storyline([first._replace(size=7), second], second.headline).name == first.headline
