"""A story's names are its people, places and organisations, and nothing else."""

import pytest

from clustering.labelling.proper_names import main_names
from clustering.model.documents import Document
from tests.clustering.newsroom import Desk

NAMES = {
    "Talks ended when Treasury Secretary Mara Lindqvist walked out.": {
        "Treasury",
        "Mara Lindqvist",
    },
    "A bid by Tessaly Mining Corp failed, and Orvane Co Inc withdrew.": {
        "Tessaly Mining",
        "Orvane",
    },
    "Rates rose at the Bank of Orvane, the Bank and the Commission said.": {"Bank of Orvane"},
    "It told the Securities and Exchange Commission.": {"Securities and Exchange Commission"},
    "Ships of both Orvane and Tessaly sailed at dawn.": {"Orvane", "Tessaly"},
    "The deal with Harker & Voss was signed in secret.": {"Harker & Voss"},
    "The prize went to Mara J. Lindqvist for her novel.": {"Mara J. Lindqvist"},
    "The prize went to Ines van Tessel for her novel.": {"Ines van Tessel"},
    "The ferry sailed from Port\nAvery at dawn with cargo.": {"Port Avery"},
    "Several Japanese and West German firms left Orvane.": {"Orvane"},
    "Shares of Orvane <ORVN> closed at Rs 40 by 1600 GMT, before VAT.": {"Orvane"},
    "Forecasters expect more rain in Orvane.": {"Orvane"},
    "Mortgage costs rose again in Orvane.": {"Orvane"},
    "Crowds met in El Tessaly on New Year's Eve.": {"El Tessaly", "New Year's Eve"},
    "Crowds Gather In El Tessaly": {"El Tessaly"},
    "Seven Democrats backed the plan for Orvane.": {"Orvane"},
    "She won the Seven Hills Trophy at last.": {"Seven Hills Trophy"},
    "Painter Mara Lindqvist left the city at dawn.": {"Mara Lindqvist"},
    "The film by Ines O'Tessel stars Mara Jae-hyun.": {"Ines O'Tessel", "Mara Jae-hyun"},
    "They founded the Guild of Orvane Weavers last year.": {"Guild of Orvane Weavers"},
    "The menu in Orvane now has a Filter, and it runs on most TVs.": {"Orvane"},
    "They sang the song Tessaly Once Again in Orvane.": {"Orvane"},
    "Talks broke down today.\nORVANE REBUFFS TESSALY": set(),
    "Prices held steady all day.\nQZRT 1928 UNCHD 1960 VOLX 12": set(),
    "அமைச்சர் மாறன் செல்வராசா தெரிவித்துள்ளார். பூநகரி பிரதேசத்தில் படகுகள் கவிழ்ந்தன.": {
        "மாறன் செல்வராசா",
        "பூநகரி",
    },
    "බෝට්ටු පෙරළී ඇතැයි, නිමල් කරුණාසේන මහතා පැවසීය.": {"නිමල් කරුණාසේන"},
    "沿海地震影响渔船出港": set(),
}


@pytest.mark.parametrize("text", NAMES, ids=range(len(NAMES)))
def test_names_are_whole_and_other_words_are_left_out(text):
    [event] = Desk().feed([Document("a", "", text, lang="en" if text.isascii() else None)]).events
    assert set(event.names) == NAMES[text]


@pytest.mark.parametrize(
    ("title", "names"),
    [
        ("Sturmschäden und Stromausfälle in Orvanitz nach Gewitter", {"Orvanitz"}),
        ("Streit um Gebühren: Bürgermeisterin Anna Lindqvist tritt zurück", {"Anna Lindqvist"}),
        ("Diebe verstecken Uhren in Reisetasche", set()),
        ("Fähre bleibt wegen Hochwasser in Estland", {"Estland"}),
        ("Verein holt Lindqvist-Nachfolger aus Helsinki", {"Helsinki"}),
    ],
)
def test_german_nouns_are_no_names(title, names):
    [event] = Desk().feed([Document("a", title, lang="de")]).events
    assert set(event.names) == names


def test_an_ordinary_word_is_a_name_once_several_articles_write_it_so():
    desk, found = Desk(), []
    for number, goods in enumerate(["kettles", "bicycle tyres", "garden chairs"]):
        text = f"The {goods} from Anchor."
        rows = desk.feed([Document(str(number), "", text, lang="en")]).rows
        found.append(rows.vertices[max(rows.vertices)].names)
    assert found == ["", "", "Anchor"]


@pytest.mark.parametrize(
    ("forms", "plain"),
    [
        (["Lindqvists", "Lindqvists", "Mara Lindqvist"], "Mara Lindqvist"),
        (["Orvanes", "Orvanes", "Orvane"], "Orvane"),
        (["Marka Tessela", "Marka Tessela", "Marka Tessel"], "Marka Tessel"),
        (["Орванска", "Орванске", "Орванск"], "Орванск"),
        (["Mara Lindqvist", "Mara Lindqvist", "Skipper Mara Lindqvist"], "Mara Lindqvist"),
    ],
)
def test_the_forms_of_a_name_are_listed_once(forms, plain):
    assert [*main_names(forms)] == [plain]


@pytest.mark.parametrize("names", ["Iran|Iraq", "Niger|Nigeria", "Иран|Ирак"])
def test_names_that_only_look_alike_stay_apart(names):
    assert [*main_names([names, names])] == names.split("|")


def test_a_name_that_one_article_gives_yields_to_those_that_several_give():
    assert [*main_names(["Orvane|Tessaly|Voltane", "Orvane|Tessaly"])] == ["Orvane", "Tessaly"]
    assert [*main_names(["Orvane|Tessaly", "Orvane"])] == ["Orvane", "Tessaly"]
    assert not main_names(["Voltane", "", "", "", ""])


def test_two_parts_of_a_name_count_for_the_whole():
    names = [*["Voltane|Swift"] * 2, "Voltane Swift|Reserve Bank", "Reserve Bank of Orlend"]
    assert [*main_names(names)] == ["Voltane Swift", "Reserve Bank of Orlend"]


def test_a_place_is_not_taken_for_its_bank_and_capitals_give_way():
    names = ["ORVANE|Bank of Orvane", "ORVANE|Bank of Orvane", "Orvane"]
    assert main_names(names) == {"Orvane": 2, "Bank of Orvane": 0}
