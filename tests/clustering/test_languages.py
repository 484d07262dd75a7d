"""Languages are detected, and words stay whole in every script. All the news here is fictional."""

# ruff: noqa: RUF001

from itertools import islice

import pytest
import wordfreq

from clustering.engine import Engine
from clustering.model.documents import Document
from clustering.model.settings import DETECTED
from clustering.native.growable import Scratchpad
from clustering.text.detection import detected
from clustering.text.languages import language
from clustering.text.scanner import scan
from tests.clustering.newsroom import Desk

UNRELATED = {
    "pt": [
        "O preço do pão vai subir para os clientes de uma das padarias que não fecha",
        "Uma das baleias que não migra foi vista por um dos barcos para os lados da ilha",
        "Os médicos de um dos hospitais não aceitam a escala que foi feita para o verão",
    ],
    "nl": [
        "De prijs van het brood is niet meer te betalen voor een van de klanten",
        "Een van de walvissen is niet meer in het water te zien voor de kust",
        "Het rooster van de artsen is voor een deel niet meer te redden",
    ],
}


def languages(titles, counts, tags=None):
    words = scan([field for title in titles for field in (b"", title.encode())], Scratchpad())
    return detected(tags or [DETECTED] * len(titles), titles, [""] * len(titles), words, counts)


@pytest.mark.parametrize("feed", [Desk.feed, Desk.trickle])
@pytest.mark.parametrize("code", UNRELATED)
def test_stop_words_of_an_unstated_language_join_nothing(code, feed):
    documents = [Document(str(i), text=text) for i, text in enumerate(UNRELATED[code])]
    detecting, english = Desk(), Desk(language="en")
    feed(detecting, documents)
    feed(english, documents)
    assert detecting.stories() == [["0"], ["1"], ["2"]]
    assert len(english.stories()) < 3


def test_short_titles_keep_to_the_language_of_their_stream():
    plain = ["The harbour will stay closed until the storm has passed"] * 20
    odd = ["Rio de Janeiro", "Deutsche Bank AG", "Las Vegas", "Le Mans", "2026"]
    counts = {}
    assert set(languages(odd, {})) != {"en"}
    assert set(languages(plain, counts) + languages(odd, counts)) == {"en"}
    assert languages([UNRELATED["pt"][0], "Паромщики начали забастовку"], counts) == ["pt", "ru"]


def test_a_new_stream_reads_english_titles_with_foreign_names_as_english():
    titles = [
        "Benoît Lefèvre trial",
        "Łucja Wiśniewska wins",
        "João visits São Gonçalo",
        "Greta von der Aue resigns",
    ]
    assert [languages([title], {}) for title in titles] == [["en"]] * 4
    assert languages(["Brücke bleibt gesperrt", "Grève des marins"], {}) == ["de", "fr"]


def test_one_foreign_name_does_not_set_the_language_of_a_new_stream():
    counts = {}
    assert languages(["Rio de Janeiro"], counts) == ["pt"]
    assert languages(["João visits São Gonçalo", "Costa quits", "2026"], counts) == ["en"] * 3


def test_an_english_stream_tells_its_own_prose_from_a_text_that_quotes_some():
    prose = "The ferry that sailed from the harbour has been held for a day, its owners said"
    quoting = "La película The Lord of the Harbour and Sea se estrena mañana en todos los cines"
    counts = {"en": 50, "es": 5}
    assert languages([prose, quoting, *UNRELATED["nl"]], counts) == ["en", "es", "nl", "nl", "nl"]


def test_an_english_stream_knows_a_headline_of_common_words_that_the_model_misreads():
    headline = "Milan score late to go top in a fine Serie A game"
    assert languages([headline], {"it": 5}) == ["it"]
    assert languages([headline], {"en": 6, "it": 5}) == ["en"]


def test_english_far_into_a_text_does_not_make_it_english():
    quoting = ". ".join([*UNRELATED["nl"] * 3, "They said that it was the end of the day"])
    assert languages([quoting], {"en": 50}) == ["nl"]


def test_a_stated_language_is_believed():
    assert languages(UNRELATED["nl"][:2], {}, ["de", DETECTED]) == ["de", "nl"]


def test_a_restored_engine_knows_the_language_of_its_stream():
    desk = Desk()
    desk.feed([Document(str(i), text) for i, text in enumerate(UNRELATED["nl"])])
    restored = Engine(desk.engine.settings, rows=desk.engine.rows())
    [event] = restored.apply([Document("short", "Ajax van Gaal")]).events
    assert sorted(event.keywords) == ["ajax", "gaal"]


@pytest.mark.parametrize(
    ("code", "word"),
    [
        ("si", "ප්\u200dරදේශයට"),
        ("fa", "دانش\u200cآموزان"),
        ("uk", "під'їзд"),
        ("uk", "під\u2019їзд"),
        ("he", 'מנכ"ל'),
        ("ca", "col·lapse"),
        ("de", "hafen\u00adstreik"),
        ("ff", "\U0001e922\U0001e923\U0001e924\U0001e925"),
    ],
)
def test_a_word_stays_whole(code, word):
    [event] = Desk().feed([Document("a", f"{word} \U0001f468\u200d\U0001f680", lang=code)]).events
    assert event.keywords == [word]


def test_a_word_is_the_same_with_and_without_its_joiner():
    desk, word = Desk(language="si"), "ප්\u200dරදේශයට"
    desk.feed([Document("a", word), Document("b", word.replace("\u200d", ""))])
    assert desk.stories() == [["a", "b"]]


@pytest.mark.parametrize("code", ["en", "ta", "zh"])
def test_the_word_lists_are_still_those_that_wordfreq_serves(code):
    """They are read from its files, which it is free to move."""
    centibels, served = language(code).centibels, wordfreq.get_frequency_dict(code, "small")
    assert list(centibels) == list(served)
    for word, frequency in islice(served.items(), 0, None, 500):
        assert 10 ** (centibels[word] / -100) == pytest.approx(frequency)
