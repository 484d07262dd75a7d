"""What is read of HTML, and of text that is made to be costly. Its cost is a benchmark."""

import pytest

from clustering.model.documents import Document
from clustering.text.markup import LONGEST_TEXT, plain_text
from tests.clustering.newsroom import Desk


@pytest.mark.parametrize(
    ("markup", "shown"),
    [
        ("<p>Fer<b>ry</b> strike</p><P>ends", "Ferry strike ends"),
        ('<a href=x?y="1 title="a > b">Ferry</a>', "Ferry"),
        ("<p>1 < 2 &amp;&nbsp;caf&eacute; &#x41; &copy 2026", "1 < 2 & café A © 2026"),
        ("<p>Ferry<!-- <p>hidden --> strike<!--> ends<!-- never closed", "Ferry strike ends"),
        ('<p>Ferry <SCRIPT>if (a<b) write("</p><nav>")</script > strike', "Ferry strike"),
        ("<!DOCTYPE html><head><title>Site</title><style>p {}</style></head><p>Ferry", "Ferry"),
        ("<aside>a<aside>b</aside>c</aside><svg/>Ferry <svg><a>d</a></svg>", "Ferry"),
        ("<div><aside>Ferry</div> strike</nav>", "Ferry strike"),
        ("<p>Ferry <navy>strike</navy> <a href='cut", "Ferry strike"),
        ("Shares of <IBM> rose &c", "Shares of <IBM> rose &c"),
    ],
)
def test_the_text_that_a_reader_sees(markup, shown):
    assert " ".join(plain_text(markup).split()) == shown


@pytest.mark.parametrize("tags", ["<p><font color={}>", "<div><b id={}>", "<nav>", "<p a{}=1 "])
def test_unclosed_tags_lose_no_text(tags):
    markup = "<p>Ferry " + "".join(map(tags.format, range(50_000))) + "<br>strike"
    assert plain_text(markup).split() == ["Ferry", "strike"]


def test_an_endless_text_is_read_only_so_far():
    assert len(plain_text("word " * LONGEST_TEXT)) == LONGEST_TEXT


@pytest.mark.parametrize(
    ("word", "lang"),
    [("a" + "\u0301\u0316" * 200_000, "en"), ("\u0643" + "\u0640" * 400_000, "ar")],
    ids=["marks", "tatweels"],
)
def test_an_endless_word_is_no_term(word, lang):
    [event] = Desk().feed([Document("a", "Marigold", f"Kestrel {word}", lang=lang)]).events
    assert sorted(event.keywords) == ["kestrel", "marigold"]
