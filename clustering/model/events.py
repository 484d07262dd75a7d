"""What comes out of the engine: the changes that subscribers fold."""

from datetime import datetime
from typing import Annotated, Any, Literal

from msgspec import Meta, Struct

SCHEMA_VERSION = 1

EventType = Literal["created", "updated", "merged", "closed"]
CloseReason = Literal["expired", "emptied", "rebuilt"]


class Member(Struct, gc=False, omit_defaults=True):
    """A document as one cluster holds it."""

    id: Annotated[str, Meta(description="The document's id.")]
    primary: Annotated[bool, Meta(description="True in exactly one of the document's clusters.")]
    title: Annotated[str, Meta(description="Its title as plain text, or else its first words.")]
    url: Annotated[str | None, Meta(description="Its URL, as given.")]
    source: Annotated[
        str | None, Meta(description="Its publisher, as given, up to 200 characters.")
    ]
    published_at: Annotated[
        datetime | None, Meta(description="When it was published, or else received, if known.")
    ]
    reprint_of: Annotated[str | None, Meta(description="The document that it copies.")] = None
    lang: Annotated[
        str | None, Meta(description="Its language, given or detected, as a bare code: `pt`.")
    ] = None
    undated: Annotated[bool, Meta(description="True if it gave no `published_at`.")] = False
    extra: Annotated[
        dict[str, Any] | None, Meta(description="The document's `extra`: your own fields.")
    ] = None


class Event(Struct, gc=False, omit_defaults=True):
    """One cluster's net change in one batch."""

    schema: Annotated[int, Meta(description="The version of this format.")]
    type: Annotated[
        EventType,
        Meta(description="After `merged` or `closed`, events only remove members or undo edits."),
    ]
    stream: Annotated[str, Meta(description="The input topic.")]
    cluster_id: Annotated[str, Meta(description="Opaque, and never reused. The record's key.")]
    version: Annotated[int, Meta(description="Counts 1, 2, 3 for each cluster.")]
    batch: Annotated[int, Meta(description="The batch that made the change.")]
    time: Annotated[datetime, Meta(description="The stream's event time after the batch.")]
    size: Annotated[int, Meta(description="The number of members once this event is folded.")]
    headline: Annotated[str, Meta(description="The lead's title, less its outlet's name.")]
    keywords: Annotated[list[str], Meta(description="The most telling words, best first.")]
    lead: Annotated[str | None, Meta(description="The id of the most representative member.")]
    sources: Annotated[int, Meta(description="The number of distinct publishers.")]
    first_published_at: Annotated[datetime | None, Meta(description="The earliest article's time.")]
    last_published_at: Annotated[datetime | None, Meta(description="The latest article's time.")]
    added: Annotated[list[Member], Meta(description="Members to insert or replace.")]
    removed: Annotated[list[str], Meta(description="Ids of members to delete.")]
    retracted: Annotated[
        list[str],
        Meta(
            description="Those of `removed` that were withdrawn, or replaced in an ended cluster."
        ),
    ]
    into: Annotated[str | None, Meta(description="With `merged`: the surviving cluster.")] = None
    reason: Annotated[CloseReason | None, Meta(description="With `closed`: why.")] = None
    split_from: Annotated[
        str | None, Meta(description="With `created`: the cluster that it broke away from.")
    ] = None
    withdrawn: Annotated[
        list[str],
        Meta(description="Withdrawn ids: delete them wherever an earlier batch added them."),
    ] = []
    names: Annotated[
        list[str], Meta(description="Its main people, places and organisations, best first.")
    ] = []
    languages: Annotated[
        dict[str, int], Meta(description="The number of remembered members with each `lang`.")
    ] = {}
    breaking: Annotated[
        float, Meta(description="How fast it is gaining independent sources, as of `time`.")
    ] = 0.0
    routine: Annotated[
        bool, Meta(description="A series such as a daily forecast, or a table of figures.")
    ] = False
    edited: Annotated[bool, Meta(description="True while an edit shapes the cluster.")] = False
    storyline_id: Annotated[
        str,
        Meta(description="Its storyline. For an ended cluster, see the storylines topic."),
    ] = ""
    repercussions: Annotated[int, Meta(description="Always 0, and so left out.")] = 0


class Chapter(Struct, gc=False):  # Pickles and the published schema have this name.
    """A story as its storyline holds it."""

    id: Annotated[str, Meta(description="The story's `cluster_id`.")]
    size: Annotated[int, Meta(description="Its number of articles.")]
    first_published_at: Annotated[datetime | None, Meta(description="Its earliest article's time.")]
    last_published_at: Annotated[datetime | None, Meta(description="Its latest article's time.")]


class StorylineEvent(Struct, gc=False, omit_defaults=True):
    """One storyline's net change in one batch."""

    schema: Annotated[int, Meta(description="The version of this format.")]
    type: Annotated[EventType, Meta(description="Nothing follows `merged` or `closed`.")]
    stream: Annotated[str, Meta(description="The input topic.")]
    storyline_id: Annotated[str, Meta(description="Opaque, and never reused. The record's key.")]
    version: Annotated[int, Meta(description="Counts 1, 2, 3 for each storyline.")]
    batch: Annotated[int, Meta(description="The batch that made the change.")]
    time: Annotated[datetime, Meta(description="The stream's event time after the batch.")]
    size: Annotated[int, Meta(description="The number of stories once this event is folded.")]
    articles: Annotated[int, Meta(description="The sum of its stories' sizes.")]
    name: Annotated[str, Meta(description="What its stories share, or its chief story's headline.")]
    names: Annotated[list[str], Meta(description="Its main people, places and bodies.")]
    keywords: Annotated[list[str], Meta(description="Its other telling words, best first.")]
    first_published_at: Annotated[datetime | None, Meta(description="The earliest article's time.")]
    last_published_at: Annotated[datetime | None, Meta(description="The latest article's time.")]
    added: Annotated[list[Chapter], Meta(description="Stories to insert or replace.")]
    removed: Annotated[list[str], Meta(description="Ids of stories to delete.")]
    into: Annotated[str | None, Meta(description="With `merged`: the surviving storyline.")] = None
    reason: Annotated[CloseReason | None, Meta(description="With `closed`: why.")] = None
    split_from: Annotated[
        str | None, Meta(description="With `created`: the storyline that it broke away from.")
    ] = None
    edited: Annotated[bool, Meta(description="True while an edit shapes the storyline.")] = False
