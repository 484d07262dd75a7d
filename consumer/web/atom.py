"""A search as an Atom feed (RFC 4287), with one entry for each story."""

import re
from dataclasses import asdict
from datetime import date, datetime
from urllib.parse import urlencode
from uuid import NAMESPACE_URL, uuid5
from xml.etree.ElementTree import Element, SubElement, tostring

from clustering.model.times import EPOCH
from state.queries.answers import Ranking, Summary
from state.search.criteria import Criteria

MEDIA_TYPE = "application/atom+xml"

_PAGE = "../../../#"
"""Relative to the feed, so that a proxy may add a prefix."""
_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


def atom_feed(found: Ranking, criteria: Criteria) -> bytes:
    given = {name: value for name, value in asdict(criteria).items() if value}
    asked = {name: one.isoformat() if isinstance(one, date) else one for name, one in given.items()}
    view = {"stream": found.stream, **asked}
    feed = Element("feed", xmlns="http://www.w3.org/2005/Atom")
    title = f"{found.stream}: {', '.join(asked.values()) or 'all stories'}"
    _introduce(feed, urlencode(view), title, max(map(_updated, found.stories), default=EPOCH), view)
    SubElement(feed, "link", rel="self", href=f"feed?{urlencode(asked)}")
    _add(SubElement(feed, "author"), "name", "Starwire")
    for story in found.stories:
        entry, name = SubElement(feed, "entry"), f"{found.stream} {story.cluster_id}"
        _introduce(entry, name, story.headline, _updated(story), view | {"story": story.cluster_id})
        _add(entry, "summary", _summary(story))
        for term in story.names:
            SubElement(entry, "category", term=_NOT_XML.sub(" ", term))
    document: bytes = tostring(feed, "utf-8", xml_declaration=True)
    return document


def _introduce(
    node: Element, name: str, title: str, updated: datetime, view: dict[str, str]
) -> None:
    _add(node, "id", uuid5(NAMESPACE_URL, f"starwire {name}").urn)
    _add(node, "title", title)
    _add(node, "updated", updated.isoformat())
    SubElement(node, "link", type="text/html", href=_PAGE + urlencode(view))


def _add(parent: Element, tag: str, text: str) -> None:
    SubElement(parent, tag).text = _NOT_XML.sub(" ", text)


def _updated(story: Summary) -> datetime:
    return max(story.growth[-1].time if story.growth else EPOCH, story.edited_at or EPOCH)


def _summary(story: Summary) -> str:
    sources = ", ".join(source.name for source in story.top_sources)
    text = f"{story.listed:,} article{'s' * (story.listed != 1)}{sources and ' from '}{sources}."
    is_other = story.match and story.headline not in story.match.title
    return f"{text} Among them: {story.match.title}" if story.match and is_other else text
