"""A person's corrections of the stories."""

import secrets
from collections.abc import Sequence
from datetime import datetime
from typing import Annotated, Literal, TypeVar

from msgspec import Meta, Struct

MAX_EDIT_BYTES = 100_000
MAX_NAMED = 1000

Action = Literal["together", "apart", "move", "detach", "headline"]
Level = Literal["story", "storyline"]
Status = Literal["waiting", "standing", "overridden", "refused"]
Fate = Literal[Status, "undone"]

Value = TypeVar("Value")

ERASED = ""
"""Takes the place of an article that was retracted, or whose story is forgotten."""


def new_id() -> str:
    return secrets.token_hex(6)


class Edit(Struct, frozen=True, omit_defaults=True, gc=False):
    """A correction. It names articles, since they outlast any story's id."""

    id: Annotated[str, Meta(description="Any name of your choosing. The record's key.")]
    action: Annotated[Action, Meta(description="What to do.")]
    documents: Annotated[tuple[str, ...], Meta(description="The ids of the articles.")]
    text: Annotated[str | None, Meta(description="With `headline`: the headline.")] = None
    by: Annotated[str | None, Meta(description="Who made it.")] = None
    level: Annotated[Level, Meta(description="What it corrects.")] = "story"
    split_at: Annotated[
        int | None, Meta(description="With `apart`: how many of `documents` are on the first side.")
    ] = None

    @property
    def movers(self) -> tuple[str, ...]:
        """The articles that leave their stories, and take nothing along."""
        return {"move": self.documents[:-1], "detach": self.documents}.get(self.action, ())

    def sides(self, values: Sequence[Value]) -> tuple[Sequence[Value], Sequence[Value]]:
        """`values` has one for each of the `documents` of an `apart`."""
        return values[: self.split_at or 1], values[self.split_at or 1 :]

    @property
    def is_tie(self) -> bool:
        """Whether its articles must share a story, or at that level a storyline."""
        return self.action in ("together", "move", "detach")


class Submission(Struct, frozen=True, gc=False):
    """An edit as it reaches the engine. With no `edit`, it undoes the one of this id."""

    id: str
    edit: Edit | None
    at: int | None = None
    """When it was made, in milliseconds since the epoch."""
    origin: tuple[int, int] | None = None
    """Its partition and offset, for a dead letter."""
    by: str | None = None
    """Who undoes the edit."""


class EditState(Struct, gc=False):
    """An edit, and what has become of it."""

    id: Annotated[str, Meta(description="The edit's name.")]
    action: Annotated[Action, Meta(description="What it does.")]
    documents: Annotated[list[str], Meta(description="The ids of the articles that it names.")]
    text: Annotated[str | None, Meta(description="With `headline`: the headline.")]
    by: Annotated[str | None, Meta(description="Who made it.")]
    level: Annotated[Level, Meta(description="What it corrects.")]
    at: Annotated[datetime | None, Meta(description="When it was made, if known.")]
    status: Annotated[Fate, Meta(description="What has become of it.")]
    reason: Annotated[str | None, Meta(description="Why it was refused, or not wholly undone.")]
    overridden_by: Annotated[str | None, Meta(description="The later edit that contradicts it.")]
    stories: Annotated[list[str], Meta(description="The ids of the stories that it shapes.")]
    split_at: Annotated[int | None, Meta(description="With `apart`: the first side's size.")] = None
    undone_by: Annotated[str | None, Meta(description="Who undid it, if known.")] = None
    undone_at: Annotated[datetime | None, Meta(description="When it was undone, if known.")] = None
