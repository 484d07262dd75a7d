"""Lists of feeds: OPML, or one address a line."""

import re
from collections.abc import Iterable, Iterator

from clustering.decoding.bad_records import BadRecord
from consumer.input.unpacking import Line, Refused

Listed = Iterator[tuple[int, str | BadRecord]]

_BARE_AMPERSAND = re.compile(rb"&(?!(?:amp|lt|gt|quot|apos|#\d+|#x[\da-fA-F]+);)")


def is_feed(source: str) -> bool:
    return source.lower().startswith(("http://", "https://"))


def listed_feeds(lines: Iterable[Line]) -> Listed:
    for number, line in lines:
        if (words := line.decode(errors="replace").split()) and not words[0].startswith("#"):
            yield number, _checked(words[0])


def outlined_feeds(content: bytes) -> Listed:
    from xml.etree import ElementTree

    try:
        # Feed readers often export an address's `&` as it stands.
        outlines = ElementTree.fromstring(_BARE_AMPERSAND.sub(b"&amp;", content)).iter("outline")
    except (ElementTree.ParseError, ValueError, LookupError) as error:
        raise Refused(None, f"the OPML is malformed: {error}") from None
    for number, outline in enumerate(outlines, 1):
        if address := outline.get("xmlUrl") or outline.get("xmlurl"):
            yield number, _checked(address.strip())


def _checked(address: str) -> str | BadRecord:
    """The address is not repeated, as it may hold a key."""
    return address if is_feed(address) else BadRecord("a feed's address starts with http or https")
