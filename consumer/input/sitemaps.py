"""A news sitemap, as the fields of documents."""

import re
from typing import Any
from xml.etree import ElementTree

from clustering.decoding.bad_records import BadRecord
from consumer.input.unpacking import Unreadable

_ROOT = re.compile(rb"(?:<[?!][^>]*+>|[^<]++)*+<(?:\w+:)?(?:urlset|sitemapindex)\b")
_PATHS = {
    "url": "{*}loc",
    "title": "{*}news/{*}title",
    "source": "{*}news/{*}publication/{*}name",
    "lang": "{*}news/{*}publication/{*}language",
    "published_at": "{*}news/{*}publication_date",
    "updated_at": "{*}lastmod",
}


def is_sitemap(content: bytes) -> bool:
    return bool(_ROOT.match(content[:4000]))


def sitemap_items(
    content: bytes, content_type: str
) -> tuple[str, list[dict[str, Any] | BadRecord]]:
    """As a feed's: its home page, which it has none of, and its items. Raises Unreadable."""
    parser = ElementTree.XMLParser(encoding="utf-8" if "utf-8" in content_type.lower() else None)
    try:
        root = ElementTree.fromstring(content.lstrip(), parser)
    except (ElementTree.ParseError, ValueError, LookupError) as error:
        raise Unreadable(1, f"the sitemap is malformed: {error}") from None
    if root.tag.endswith("sitemapindex"):
        raise Unreadable(1, "this is an index of sitemaps; give the news sitemap that it lists")
    items = (
        {field: (url.findtext(path) or "").strip() or None for field, path in _PATHS.items()}
        for url in root.iterfind("{*}url")
    )
    return "", [item | {"id": None, "text": None} for item in items]
