"""RSS, Atom, JSON Feed and news sitemaps, as the fields of documents."""

import io
import re
import warnings
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain
from typing import Any
from xml.sax import SAXException

import feedparser

from clustering.decoding.bad_records import BadRecord
from clustering.decoding.dates import ANY_ORDER, DateOrder, orders_fitting, parse_time
from clustering.decoding.field_values import plain, valid_unicode
from consumer.errors import counted, say
from consumer.input.entries import Item
from consumer.input.feed_ids import FeedIds, Identity, absolute
from consumer.input.records import JSON_ERRORS, LENIENT_JSON, Decoder
from consumer.input.sitemaps import is_sitemap, sitemap_items
from consumer.input.unpacking import Unreadable
from consumer.input.wrappers import articles_in

Fields = dict[str, Any]

_ROOT = re.compile(rb"(?s).{0,4000}?<(?:\w+:)?(?:rss|feed|RDF)\b[^>]{0,4000}>")
_ITEM = re.compile(rb"(?=<(?:\w{1,20}:)?(?:item|entry)[\s>])")
_END = re.compile(rb"</(?:\w+:)?(?:rss|feed|RDF)\s*>")
_PICTURES = re.compile(rb"""xmlns:(\w{1,20})=["'][^"']{0,50}/mrss""")
_LONG_ENTITY = re.compile(rb"<!ENTITY(?![^>]{0,100}>)")
_REFERENCE = re.compile(rb"&#([xX][\da-fA-F]+|\d+);")
_MOST_MARKS = 50_000
"""Of tags, attributes and references in one item. feedparser takes a step in Python for each."""
_UNREADABLE = f"the item is malformed, or has over {_MOST_MARKS:,} tags and references"


class FeedReader:
    """Reads one feed, once or poll after poll. Items are numbered from 1."""

    def __init__(self, name: str, address: str = "", date_order: DateOrder | None = None) -> None:
        self._name, self._ids = name, FeedIds(address)
        self._orders = frozenset([date_order]) if date_order else ANY_ORDER
        self._has_noted = False

    def read(self, content: bytes, content_type: str = "", base: str = "") -> Iterator[Item]:
        """`base` resolves relative links. Raises Unreadable if this is no feed."""
        is_json = content.lstrip(b"\xef\xbb\xbf \t\r\n").startswith(b"{")
        if is_json:
            home, items = _json_items(content)
        else:
            read = sitemap_items if is_sitemap(content) else _xml_items
            home, items = read(content, content_type)
        good = [item for item in items if isinstance(item, dict)]
        identities = [
            Identity(*(valid_unicode("", str(i[f] or "")) for f in ("id", "url", "title", "text")))
            for i in good
        ]
        for item, identity, id_ in zip(
            good, identities, self._ids.of(identities, home), strict=True
        ):
            item["id"] = id_ if identity.guid or identity.link else None
            item["url"] = absolute(identity.link, base)
        self._read_dates({n: item for n, item in enumerate(items, 1) if isinstance(item, dict)})
        return enumerate(items, 1)

    def _read_dates(self, items: dict[int, Fields]) -> None:
        """A feed is not the user's to mend, so an item with an unreadable date is kept, undated."""
        written = {
            number: [*filter(plain, (item["published_at"], item.pop("updated_at", None)))]
            for number, item in items.items()
        }
        for date in chain.from_iterable(written.values()):
            self._orders = orders_fitting(str(date), self._orders)
        faults: dict[int, BadRecord] = {}
        for number, item in items.items():
            item["published_at"] = None
            for date in written[number]:
                try:
                    item["published_at"] = parse_time(date, self._orders).isoformat()
                    faults.pop(number, None)
                    break
                except BadRecord as fault:
                    faults.setdefault(number, fault)
        if faults and not self._has_noted:
            self._has_noted, first = True, min(faults)
            say(
                f"{self._name}: item {first}: note: {str(faults[first]).partition('; ')[0]}, "
                f"so it is left undated ({counted(len(faults), 'item')})"
            )


def _json_items(content: bytes) -> tuple[str, list[Fields | BadRecord]]:
    decoder = Decoder(collection=True)
    with suppress(*JSON_ERRORS):
        found = articles_in(LENIENT_JSON.decode(content.decode("utf-8-sig")), decoder)
        if found is not None:
            return "", [decoder.pick(item) for item in found if isinstance(item, dict)]
    raise Unreadable(1, "this is JSON, but not a feed")


def _xml_items(content: bytes, content_type: str) -> tuple[str, list[Fields | BadRecord]]:
    content = _harmless(content)
    head, *pieces = _ITEM.split(content)
    feed = None if any(map(_is_tangled, (head, *pieces))) else _parsed(content, content_type)
    if feed and not isinstance(feed.get("bozo_exception"), SAXException):
        entries, channel = feed.entries, feed.feed
    else:
        # A fault in one item can take in all that follow, so each is read alone.
        root = found[0] if (found := _ROOT.match(head)) else b"<rss>"
        feed = _parsed(root if _is_tangled(head) else head, content_type)
        parts = (None if _is_tangled(p) else _parsed(root + p, content_type) for p in pieces)
        entries = [part.entries[0] if part and part.entries else None for part in parts]
        channel = feed.feed if feed else {}
    if not entries and not (feed and feed.get("version")):
        raise Unreadable(1, "this is not an RSS or Atom feed")
    items = [_fields(e, channel) if e else BadRecord(_UNREADABLE) for e in entries]
    if b"\0" not in content[:4] and not _END.search(content) and (not feed or feed.bozo):
        items.append(BadRecord("the feed is cut short"))
    return channel.get("link") or channel.get("title", ""), items


def _is_tangled(piece: bytes) -> bool:
    return sum(map(piece.count, b"<&=")) > _MOST_MARKS


def _harmless(content: bytes) -> bytes:
    """Disarms what feedparser takes for the text, as a picture's caption, or stumbles over."""
    prefixes = {b"media", b"gml", b"georss", *_PICTURES.findall(content)[:10]}
    content = re.sub(rb"(</?(?:%s):)" % b"|".join(prefixes), rb"\1unread-", content)
    content = _LONG_ENTITY.sub(b"<!UNREAD", content)
    return _REFERENCE.sub(lambda found: found[0] if _is_character(found[1]) else b" ", content)


def _is_character(digits: bytes) -> bool:
    code = int(digits[1:], 16) if digits[0] in b"xX" else int(digits[:20])
    is_printed = 0x20 <= code < 0xD800 or 0xE000 <= code < 0xFFFE or 0x10000 <= code < 0x110000
    return is_printed or code in (9, 10, 13)


def _parsed(content: bytes, content_type: str) -> Any:
    headers = {"content-type": content_type or "application/xml"}
    # feedparser can raise nearly anything on what it does not expect.
    with suppress(Exception), warnings.catch_warnings(action="ignore"):
        # As a stream, since feedparser takes bytes for a file name. The engine strips HTML.
        return feedparser.parse(
            io.BytesIO(content),
            response_headers=headers,
            sanitize_html=False,
            resolve_relative_uris=False,
        )
    return None


def _fields(entry: Any, channel: Any) -> Fields:
    parts = [*entry.get("content", []), entry.get("summary_detail"), entry.get("title_detail")]
    parts = [part for part in parts if isinstance(part, dict)]
    texts = [entry.get("summary", ""), *(p.get("value", "") for p in entry.get("content", []))]
    languages = [entry.get("language"), *(part.get("language") for part in parts)]
    link, shared = entry.get("link", ""), channel.get("language")
    source = entry.get("source")
    return {
        "id": entry.get("id"),
        "title": entry.get("title"),
        "text": max(texts, key=len),
        "published_at": entry.get("published"),
        "updated_at": dict(entry).get("updated"),  # feedparser's own `get` warns if it is missing
        # feedparser takes an id for the link if there is no other, even one that is no address.
        "url": None if link == entry.get("id") and not _is_address(link) else link,
        "source": (isinstance(source, dict) and source.get("title")) or channel.get("title"),
        "lang": next((lang for lang in languages if lang and lang != shared), shared),
    }


def _is_address(link: str) -> bool:
    return link.startswith("/") or "://" in link
