"""Reduces HTML to the text that a reader would see, in time that is linear in its length.

No tree is built: HTML's rules for mending unclosed tags take quadratic time and memory in any
parser that follows them. Each pattern here that starts to match goes on to succeed, at the end of
the text if need be, so nothing is read twice.
"""

import html
import re
from collections import defaultdict
from functools import lru_cache

LONGEST_TEXT = 500_000
"""Characters, as in a novel. What lies beyond says no more of the story, so it is not read."""

# Angle brackets alone prove nothing: wire copy writes tickers as <IBM>.
_MARKUP = re.compile(r"<(?:/[a-zA-Z]\w*>|[a-zA-Z]\w*\s+[\w-]+=|!--|(?:br|BR|hr|p|li)\s*/?>)")
_ENTITY = re.compile(r"&#?\w{1,31};")
_LOOSE_ENTITY = re.compile(r"&[#\w]\w{1,30};?")
_ESCAPED_AMPERSAND = re.compile(r"&(?:amp;|#0{0,4}38;|#x0{0,4}26;)++", re.I)
_BLOCK = re.compile(r"<(?=/?(?:p|div|br|hr|li|h\d|t[rdh]|section|blockquote|figcaption)\b)", re.I)
_FORMATTING = re.compile(
    r"</?(?:a|b|br|cite|div|em|font|h\d|i|img|mark|p|small|span|strong|su[bp]|u)(?:\s[^<>]*)?/?>",
    re.I,
)

_REST_OF_TAG = r"""[^>=]*+(?:=\s*+(?:"[^"]*+"?|'[^']*+'?|[^\s>]*+)[^>=]*+)*+>?"""
_UNREAD = r"(?:noscript|template|svg|nav|footer|aside|title)(?=[\s/>])"
_UNREAD_TAG = re.compile(rf"<(/?)({_UNREAD}){_REST_OF_TAG}", re.I)
_OTHER_MARKUP = re.compile(
    rf"""<(?: !--(?:-?>|.*?(?:--!?>|\Z))
            | (script|style)(?=[\s/>]).*?(?:</\1{_REST_OF_TAG}|\Z)
            | /?(?!{_UNREAD})[a-z]{_REST_OF_TAG}
            | (?:[!?]|/(?![a-z]))[^>]*+>? )""",
    re.IGNORECASE | re.DOTALL | re.VERBOSE | re.ASCII,
)
_character = lru_cache(1024)(html.unescape)


def plain_text(text: str) -> str:
    if "<" in text and _MARKUP.search(text):
        lines = _BLOCK.sub("\n<", text.replace("\r", "\n"))
        shown = _without_unread(_OTHER_MARKUP.sub("", lines))
        return _unescaped(shown[:LONGEST_TEXT], _LOOSE_ENTITY)
    return _unescaped(text[:LONGEST_TEXT], _ENTITY)


def plain_title(title: str) -> str:
    """Only formatting is dropped: a headline may well be about a <script> tag."""
    title = title[:LONGEST_TEXT]
    if "<" in title and _MARKUP.search(title):
        title = _FORMATTING.sub("", _BLOCK.sub(" <", title))
    return " ".join(_unescaped(title, _ENTITY).split())


def _unescaped(text: str, entity: re.Pattern[str]) -> str:
    """Feeds escape text that is escaped already, so what one pass leaves is read again."""
    if "&" in text:
        text = entity.sub(_referent, text)
    if "&" in text:
        text = _ENTITY.sub(_referent, _ESCAPED_AMPERSAND.sub("&", text))
    return text


def _referent(reference: re.Match[str]) -> str:
    return _character(reference[0])


def _without_unread(markup: str) -> str:
    """Drops menus and the like. One that is never closed hides nothing."""
    pieces: list[str] = []
    opened: defaultdict[str, list[int]] = defaultdict(list)
    end = 0
    for tag in _UNREAD_TAG.finditer(markup):
        pieces.append(markup[end : tag.start()])
        end, starts = tag.end(), opened[tag[2].lower()]
        if tag[1] and starts:
            del pieces[starts.pop() :]
        elif not tag[1] and not tag[0].endswith("/>"):
            starts.append(len(pieces))
    return "".join(pieces) + markup[end:]
