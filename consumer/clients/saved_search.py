"""Filters a stream of events to the stories that a search finds."""

from collections.abc import Sequence
from dataclasses import dataclass, field, fields
from typing import Self
from urllib.parse import parse_qsl, urlsplit

from clustering.model.events import Event
from clustering.model.outlets import source_or_host
from clustering.model.times import to_time
from clustering.text.languages import language_code
from state.search.criteria import Criteria, read_bound


@dataclass
class SavedSearch:
    criteria: Criteria
    stream: str | None = None
    _followed: set[str] = field(default_factory=set)

    @classmethod
    def parse(cls, text: str) -> Self:
        """Words, or the address of a search on the page or in the API. Raises ValueError."""
        given, stream = {"q": text}, None
        if text.startswith(("http://", "https://")):
            address = urlsplit(text)
            given = dict(parse_qsl(address.fragment or address.query))
            stream = given.get("stream") or address.path.partition("/api/streams/")[2].split("/")[0]
        q, name, source, lang, *bounds = (given.get(one.name, "") for one in fields(Criteria))
        criteria = Criteria(q, name, source, language_code(lang), *map(read_bound, bounds))
        if not criteria or criteria.is_wordless:
            raise ValueError("give words to find, or the address of a search")
        return cls(criteria, stream or None)

    def filter(self, events: Sequence[Event]) -> list[Event]:
        """A story's events from its first match on, and then those of what it merges into."""
        kept, followed = [], self._followed
        for event in events:
            if event.withdrawn and not event.removed:  # It may name any story's article.
                kept.append(event)
            elif event.cluster_id in followed or self._matches(event):
                kept.append(event)
                followed.update(filter(None, (event.cluster_id, event.into)))
        return kept

    def _matches(self, event: Event) -> bool:
        criteria = self.criteria
        texts = [
            [member.title, *event.names, *event.keywords]
            for member in event.added
            if criteria.admits(
                source_or_host(member.source, member.url),
                member.lang,
                to_time(member.published_at or event.time),
            )
        ]
        return self.stream in (None, event.stream) and bool(texts) and any(criteria.found_in(texts))
