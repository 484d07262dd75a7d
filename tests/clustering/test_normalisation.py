"""A word is one term however it is spelt or inflected. All the news here is fictional."""

# ruff: noqa: RUF001

import unicodedata

import numpy as np
import pytest
from xxhash import xxh32_intdigest

from clustering.engine import Engine
from clustering.model.documents import Document
from clustering.model.rows import ProgressRow
from clustering.recipe import WeightParams
from clustering.text.analyser import Analyser
from clustering.text.bags import HASH
from state.search.folding import fold_all
from tests.clustering.newsroom import Desk

SPELLINGS = [
    ("en", "Bélanger Belanger BÉLANGER"),
    ("en", "Łęczyca Leczyca"),
    ("en", "İnegöl Inegol"),
    ("fr", "électricité electricite ÉLECTRICITÉ"),
    ("pt", "inundação inundacao"),
    ("ro", "Timișoara Timişoara Timisoara"),
    ("el", "σεισμός ΣΕΙΣΜΟΣ"),
    ("ru", "самолёт самолет"),
    ("tr", "fırtına FIRTINA Fırtına firtina"),
    ("tr", "işçiler İŞÇİLER"),
    ("az", "qatarı QATARI"),
    ("he", "סְפִינָה ספינה"),
    ("ar", "إضراب اضراب"),
    ("zh", "鐵橋 铁桥"),
]


def terms(text, code):
    analyser = Analyser(code, WeightParams(), ProgressRow())
    bags = analyser.count(analyser.tokenise([Document("a", text)]))
    return [term & 0xFFFFFFFF for term in bags.terms[:, HASH].tolist()]


def keywords(desk, id_, text):
    [event] = desk.feed([Document(id_, text)]).events
    return sorted(event.keywords)


@pytest.mark.parametrize(("code", "words"), SPELLINGS)
def test_spellings_are_one_word_to_matching_and_to_search(code, words):
    spellings = [*words.split(), *unicodedata.normalize("NFD", words).split()]
    [[_]] = {tuple(terms(spelling, code)) for spelling in spellings}
    assert len(set(fold_all(spellings))) == 1


@pytest.mark.parametrize(
    ("code", "words"),
    [
        ("pt", "inundação inundações inundacoes"),
        ("uk", "школа школи школу школою"),
        ("uk", "Заріченко Заріченка Заріченком"),
        ("bg", "кораб корабът кораба корабите"),
        ("sk", "nemocnica nemocnice nemocnici"),
        ("hr", "bolnica bolnice bolnicu"),
        ("he", "ספינה הספינה לספינה והספינה ספינות"),
        ("he", "זורבקס לזורבקס"),
        ("si", "පාසල් පාසල්වල පාසල්වලට"),
    ],
)
def test_inflected_forms_are_one_term(code, words):
    assert len({term for word in words.split() for term in terms(word, code)}) == 1


@pytest.mark.parametrize(
    ("code", "words"),
    [
        ("vi", "bão báo bảo"),
        ("sv", "häl hål hal"),
        ("es", "caña cana"),
        ("ja", "ガス カス"),
        ("hi", "दिल दाल"),
        ("uk", "запис напис"),
        ("uk", "Norvatek Norvalux"),
        ("und", "Norvatek Norvalux"),
        ("uk", "1250000 1250099"),
    ],
)
def test_different_words_stay_apart(code, words):
    assert len(terms(words, code)) == len(words.split())


def test_a_stop_word_is_one_without_its_accents_but_accents_can_make_it_another_word():
    assert terms("été ete mais", "fr") == []
    assert len(terms("maïs", "fr")) == 1


def test_a_mark_alone_is_no_term():
    assert terms("\u0301\u0301 \u05b8", "en") == []


@pytest.mark.parametrize(
    ("code", "word", "stem"),
    [("en", "resumed", "resum"), ("pt", "inundação", "inund"), ("zh", "铁桥", "铁桥")],
)
def test_a_term_without_marks_has_the_hash_that_stored_vertices_hold(code, word, stem):
    assert terms(word, code) == [xxh32_intdigest(stem.encode())]


@pytest.mark.parametrize(
    ("code", "text", "shown"),
    [("en", "Bélanger", ["bélanger"]), ("zh", "鐵橋", ["鐵橋"]), ("uk", "школою", ["школою"])],
)
def test_keywords_keep_their_spelling(code, text, shown):
    assert keywords(Desk(language=code), "a", text) == shown


def test_a_turkish_capital_is_read_alike_whatever_was_read_before():
    desk = Desk(language="tr")
    desk.engine.apply([Document("a", "firtina"), Document("b", "liman")])
    desk.engine.apply([Document("c", "FIRTINA İSKELE VAPUR")])
    newest = max(desk.engine.rows().vertices.items())[1]
    assert sorted(newest.words.split()) == ["fırtına", "iskele", "vapur"]


@pytest.mark.parametrize("feed", [Desk.feed, Desk.trickle])
def test_accents_do_not_split_a_story(feed):
    titles = [
        "Hélène Désiré leaves Málaga orchestra",
        "Helene Desire to leave Malaga orchestra in June",
        "Jörg Künzli buys Zürich brewery",
        "Zurich brewery sold to Jorg Kunzli",
    ]
    desk = Desk()
    feed(desk, [Document(str(i), title=title) for i, title in enumerate(titles)])
    assert desk.stories() == [["0", "1"], ["2", "3"]]


def test_vertices_of_an_earlier_recipe_go_on_drawing_articles(monkeypatch):
    first = "Пожежа знищила склади у Заріченську, рятувальники евакуювали мешканців"
    second = "Пожежі на складах Заріченська: рятувальників подякували за евакуювання мешканцям"

    def whole_words(words, code):
        return np.array([xxh32_intdigest(word.encode()) for word in words], np.uint32).view("i4")

    desk = Desk(language="uk")
    with monkeypatch.context() as earlier:
        earlier.setattr("clustering.text.lexicon._stem_hashes", whole_words)
        desk.feed([Document("old", first)])
    rows = desk.engine.rows()
    rows.progress.recipe = 0
    desk.engine = Engine(desk.engine.settings, rows=rows)
    update = desk.feed([Document("new", second)])
    assert desk.stories() == [["new", "old"]]
    assert len(update.rows.vertices) == 2
