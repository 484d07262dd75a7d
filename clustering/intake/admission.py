"""Sorts a batch's records into what changes something, what does not, and what is refused."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import msgspec
from xxhash import xxh3_64_intdigest

from clustering.model import documents as limits
from clustering.model.documents import Document, Record, Retraction
from clustering.model.rows import SHORT_DIGEST, ArticleRow
from clustering.model.times import to_time
from clustering.text.languages import published_code
from clustering.text.markup import plain_title
from clustering.text.openings import opening

_encode_json = msgspec.json.Encoder(order="sorted").encode
_encode = msgspec.msgpack.Encoder().encode


@dataclass
class Admission:
    """Only the last record for each id takes effect, though each one is counted."""

    arrivals: dict[str, tuple[Document, ArticleRow]] = field(default_factory=dict)
    retractions: dict[str, None] = field(default_factory=dict)
    unchanged: int = 0
    unmatched: int = 0
    rejected: list[tuple[int, str]] = field(default_factory=list)


def admit(
    records: Sequence[Record], known: Mapping[str, int], refusals: Mapping[int, str]
) -> Admission:
    """`known` has the digest of each known id, and `refusals` reasons by a record's place."""
    admission = Admission()
    arrivals, retractions = admission.arrivals, admission.retractions
    digests = dict(known)  # As of the record in hand.
    for place, record in enumerate(records):
        if isinstance(record, Retraction):
            if (record := record.among(known, arrivals)).fault:
                admission.rejected.append((place, record.fault))
                continue
            if digests.pop(record.id, None) is None:
                admission.unchanged += 1
                admission.unmatched += 1
            arrivals.pop(record.id, None)
            retractions[record.id] = None
            continue
        try:
            article = article_of(record)
        except ValueError as error:
            admission.rejected.append((place, str(error)))
            continue
        current = digests.get(record.id)
        if current is not None and current in (article.digest, article.digest & SHORT_DIGEST):
            admission.unchanged += 1
        elif place in refusals:
            admission.rejected.append((place, refusals[place]))
        else:
            arrivals[record.id], digests[record.id] = (record, article), article.digest
            retractions.pop(record.id, None)
    return admission


def vector_fault(vector: list[float], dimensions: int | None) -> str | None:
    if not 0 < len(vector) <= limits.MAX_VECTOR_LENGTH:
        return f"vector must have between 1 and {limits.MAX_VECTOR_LENGTH:,} numbers"
    if len(vector) != dimensions:
        return f"vector has {len(vector)} numbers, and this stream's vectors have {dimensions}"
    if not math.isfinite(sum(vector)):
        return "vector holds a NaN or an infinity"
    return None


def article_of(document: Document) -> ArticleRow:
    """Raises ValueError with the reason to refuse the document."""
    title, text, url, source = document.title, document.text, document.url, document.source
    if not 0 < len(document.id) <= limits.MAX_ID_LENGTH:
        raise ValueError(f"id must have between 1 and {limits.MAX_ID_LENGTH:,} characters")
    if url and len(url) > limits.MAX_URL_LENGTH:
        raise ValueError(f"url is longer than {limits.MAX_URL_LENGTH:,} characters")
    if len(title) + len(text) > limits.MAX_TEXT_LENGTH:
        raise ValueError(f"title and text are longer than {limits.MAX_TEXT_LENGTH:,} characters")
    if (not text or text.isspace()) and (not title or title.isspace()):
        raise ValueError("the document has neither a title nor a text")
    moment = document.published_at or document.received_at
    published_at = to_time(moment) if moment else None
    stated = document.published_at and published_at
    try:
        content = _encode((document.id, title, text, stated, url, source, document.lang))
        extra = _as_json(document.extra) if document.extra else b""
    except UnicodeError:
        raise ValueError("the document holds text that is not valid Unicode") from None
    if len(extra) > limits.MAX_EXTRA_BYTES:
        raise ValueError(f"extra is longer than {limits.MAX_EXTRA_BYTES:,} bytes of JSON")
    content += extra
    digest = xxh3_64_intdigest(content + _encode(document.vector) if document.vector else content)
    heading = plain_title(title)[: limits.MAX_TITLE_LENGTH] or opening(text)
    source = source and source[: limits.MAX_SOURCE_LENGTH]
    row = ArticleRow(
        document.id, (), published_at, heading, url, source, None, digest, 0, None, None
    )
    row.lang = document.lang and published_code(document.lang)
    row.undated, row.extra = document.published_at is None, extra
    return row


def _as_json(extra: dict[str, Any]) -> bytes:
    """Raises ValueError for what could not be read back, for an event or by a subscriber."""
    try:
        encoded = _encode_json(extra)
        msgspec.json.decode(encoded)
    except (TypeError, RecursionError, msgspec.MsgspecError):
        raise ValueError("extra holds something that is not JSON") from None
    if encoded.count(b"[") + encoded.count(b"{") > limits.MAX_EXTRA_BRACKETS:
        raise ValueError(f"extra has more than {limits.MAX_EXTRA_BRACKETS} opening brackets")
    return encoded
