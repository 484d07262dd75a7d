"""An outlet counts once, however its name is written."""

import pytest

from clustering.model.outlets import count_outlets


@pytest.mark.parametrize(
    "spellings",
    [
        ["Reuters", "reuters ", "www.reuters.com", "https://uk.reuters.com/world", "REUTERS"],
        ["BBC", "bbc.co.uk", "www.bbc.com"],
        ["Le Monde", "lemonde.fr", "le  monde"],
        ["RT", "rt.com", "www.rt.com"],
        ["வீரகேசரி", " வீரகேசரி"],
    ],
)
def test_spellings_of_one_outlet(spellings):
    assert count_outlets(spellings) == 1


def test_different_outlets_stay_apart():
    sources = ["anna.substack.com", "bert.substack.com", "one.co.uk", "two.co.uk", "Fox 5", "Fox 8"]
    assert count_outlets([*sources, None, " "]) == len(sources)
