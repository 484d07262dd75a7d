"""The id of a document that brings none."""

import re
from datetime import datetime
from hashlib import blake2b

from msgspec import json

from clustering.model.documents import MAX_URL_LENGTH

_URL = re.compile(r"https?://([^/?#]*)([^?#]*)(?:\?([^#]*))?(?:#(.*))?", re.IGNORECASE | re.DOTALL)
_AMP_CACHE = re.compile(
    r"\Ahttps?://(?:[\w-]+\.cdn\.ampproject\.org/[cv]|www\.google\.[a-z.]+/amp)/(?:s/)?"
)
_AMP_HOST = re.compile(r"\Aamp\.(?=[^.]+\.)")
_AMP_PATH = re.compile(r"/amp(?=/.)|(?<=.)/amp(?=/?\Z)|(?<=\w)[.]amp(?=(?:\.html?)?\Z)")
_NOT_THE_ARTICLE = re.compile(
    r"""(?: (?:utm|mtm|pk|at|ns|mc|hsa|itm)_\w+ | (?:fb|g|d|ms|tw|tt|y)cl[a-z]*id | [gw]braid
          | igshid | _ga | _gl | _hs(?:enc|mi) | mkt_tok | smid | smtyp | [io]cid | cmp | cmpid
          | ncid | xtor | ito | ref | ref_src | ftag | taid | guccounter | guce_\w+ | wt[._]mc\w*
          | _?amp | amp_\w+ | usqp ) (?:=.*)?
      | (?:output|outputtype|format|view)=amp | (?:from|source|src)=rss\w*""",
    re.IGNORECASE | re.VERBOSE,
)


def derive_id(url: str, title: str, text: str, source: str, time: datetime | None) -> str:
    """The source and time count as content: one wire story in two papers is two documents."""
    identity = canonical_url(url.strip()) or (title, text, source, time)
    return blake2b(json.encode(identity), digest_size=12).hexdigest()


def canonical_url(url: str) -> str:
    """The page's address in https, without tracking, AMP or a place in the page.

    An address that has none of these comes back just as it is.
    """
    parts = len(url) <= MAX_URL_LENGTH and _URL.fullmatch(_AMP_CACHE.sub("https://", url))
    if not parts:
        return url
    host, path, query, fragment = parts.groups("")
    host = _AMP_HOST.sub("", host.lower().removesuffix(":443").removesuffix(":80"))
    path = _AMP_PATH.sub("", path) if "amp" in path else path
    query = "&".join(pair for pair in query.split("&") if not _NOT_THE_ARTICLE.fullmatch(pair))
    # A single-page site keeps the article's own address after the hash.
    route = f"#{fragment}" if fragment.startswith(("/", "!")) else ""
    return f"https://{host}{path}{'?' * bool(query)}{query}{route}"
