import pytest

from clustering.engine import Engine
from clustering.model.documents import Document
from clustering.model.rows import split_names
from clustering.model.settings import EngineSettings
from clustering.text.mentions import MAX_BYTES
from tests.clustering.newsroom import vocabulary


def mentions(text, profile="news"):
    engine = Engine(EngineSettings.for_profile(profile))
    engine.apply([Document("before", "Title", "It came Before"), Document("a", "Title", text)])
    return split_names(engine.rows().articles["a"].mentions)


@pytest.mark.parametrize("profile", ["news", "paper"])
@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("It asked the World Bank, Oxfam and others.", ["World Bank", "Oxfam"]),
        ("He met John F. Kennedy near St. Louis.", ["John F. Kennedy", "St. Louis"]),
        ("It left the Bank of the West for good.", ["Bank of the West"]),
        ("It says Kim Jong-un fears al-Qaeda.", ["Kim Jong-un", "al-Qaeda"]),
        ("Her old iPhone fell from a Boeing 737 today.", ["iPhone", "Boeing 737"]),
        ("WHO agreed. The reason was Élodie O\u2019Neill.", ["WHO", "Élodie O\u2019Neill"]),
        ("Mara Lind spoke. Lind left; Mara Lind wept.", ["Mara Lind"]),
        ("вчера приехал Иван Петров.", ["Иван Петров"]),
        ("nothing here", []),
    ],
)
def test_all_that_is_capitalised_is_kept_once(text, expected, profile):
    assert mentions(text, profile) == expected


def test_they_are_bounded():
    names = [word.title() for word in vocabulary("many", 3000)]
    kept = mentions(", ".join(names))
    assert kept[:500] == [*dict.fromkeys(names)][:500]
    assert MAX_BYTES - 20 < len("|".join(kept)) <= MAX_BYTES
