"""An id for each item of a feed, which is its own and stays the same from poll to poll."""

import re
from collections import defaultdict
from collections.abc import Sequence
from hashlib import blake2b
from typing import NamedTuple
from urllib.parse import urljoin, urlsplit

from clustering.decoding.identity import canonical_url, derive_id

_SECRET = re.compile(r"[^=]*(?:key|token|auth|secret|pass|sig)[^=]*(?:=.*)?", re.IGNORECASE)


class Identity(NamedTuple):
    guid: str
    link: str
    """As the feed gives it."""
    title: str
    text: str


class FeedIds:
    """An item goes by its guid, its link, its title or its text: the first that no other shares."""

    def __init__(self, address: str) -> None:
        self._address = address and _without_secrets(address)
        self._shared: set[str] = set()
        self._given: dict[str, str] = {}

    def of(self, items: Sequence[Identity], home: str) -> list[str]:
        """`home` stands for the address of a feed that was saved to a file."""
        choices = [self._choices(item, self._address or home) for item in items]
        holders = defaultdict(set)
        for names in choices:
            for name in names:
                holders[name].add(names[-1])
        # A guid that was shared once is no item's own, even when just one of them is left.
        self._shared = {n for n in holders if len(holders[n]) > 1 or n in self._shared}
        ids = []
        given: dict[str, str] = {}
        for names in choices:
            own = [name for name in names if name not in self._shared]
            # An item that had a guid to itself keeps it when another comes to share it.
            ids.append(own[0] if own[0] == names[0] else self._given.get(own[0], own[0]))
            given |= dict.fromkeys(own, ids[-1])
        self._given = given
        return ids

    def _choices(self, item: Identity, home: str) -> list[str]:
        guid, link, title, text = item
        if guid == link:
            # A publisher who puts a fragment in a guid means to tell items apart by it.
            page, mark, fragment = guid.partition("#")
            guid = canonical_url(page) + mark + fragment
        if guid and ":" not in guid:
            guid = f"{home}#{guid}"  # A bare number is unique only within its own feed.
        link = canonical_url(absolute(link, self._address))
        by_link = link and derive_id(link, "", "", "", None)
        by_content = [derive_id("", title, part, link or home, None) for part in ("", f" {text}")]
        return [name for name in (guid, by_link, *by_content[not link :]) if name]


def absolute(link: str, base: str) -> str:
    try:
        return link and urljoin(base, link)
    except ValueError:
        return ""


def _without_secrets(address: str) -> str:
    """Ids are published, so a query, which may hold a key, shows only as a digest."""
    parts = urlsplit(address)
    query = "&".join(pair for pair in parts.query.split("&") if not _SECRET.fullmatch(pair))
    digest = query and blake2b(query.encode(), digest_size=6).hexdigest()
    return parts._replace(
        netloc=parts.netloc.rpartition("@")[2], query=digest, fragment=""
    ).geturl()
