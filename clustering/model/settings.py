"""The engine's settings and each profile's defaults."""

from dataclasses import dataclass, replace
from datetime import timedelta
from typing import Any, Literal, Self, get_args

Profile = Literal["news", "semantic", "multilingual", "paper"]

DETECTED = "auto"

EMBEDDING: tuple[Profile, ...] = ("semantic", "multilingual")
"""The profiles in which documents have embeddings."""
ENGLISH_MODEL = "Xenova/all-MiniLM-L6-v2"
MULTILINGUAL_MODEL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"

SHAPING = ("profile", "algorithm", "beta", "language", "model")
"""The settings that shape stored state: a stream changes them only by a rebuild."""


@dataclass(frozen=True)
class EngineSettings:
    """The field defaults are those of `news`; `for_profile` gives any profile's."""

    profile: Profile = "news"
    algorithm: str = "icsd"
    beta: float = 0.2
    """The least similarity that makes an edge."""
    window: timedelta | None = timedelta(days=7)
    """How long a document stays live, in event time."""
    max_documents: int | None = 2_000_000
    """Past this many live documents, the oldest leave early."""
    retention: timedelta = timedelta(days=30)
    """How long expired documents and ended clusters are remembered."""
    language: str = DETECTED
    """The language of documents that have no `lang`, or `auto` to detect it."""
    model: str | None = None
    """A Hugging Face name or a folder: the sentence embedder of `semantic` and `multilingual`."""
    min_size: int = 1
    """A cluster's events are held back until it has this many members."""

    @classmethod
    def for_profile(cls, profile: Profile = "news", **overrides: Any) -> Self:
        return replace(cls(profile), **{**_PROFILE_DEFAULTS[profile], **overrides})

    @property
    def embeds(self) -> bool:
        return self.profile in EMBEDDING

    def __post_init__(self) -> None:
        if self.profile not in get_args(Profile):
            raise ValueError(f"profile must be one of {', '.join(get_args(Profile))}")
        if not 0 < self.beta <= 1:
            raise ValueError("beta must be above 0 and at most 1")
        if not all(isinstance(s, timedelta) for s in (self.window or timedelta(), self.retention)):
            raise ValueError("window and retention must be timedeltas, such as timedelta(days=7)")
        if self.window is not None and self.window <= timedelta(0):
            raise ValueError("window must be longer than zero")
        if self.retention < timedelta(0):
            raise ValueError("retention cannot be negative")
        if self.max_documents is not None and self.max_documents < 1:
            raise ValueError("max_documents must be at least 1")
        if self.min_size < 1:
            raise ValueError("min_size must be at least 1")


_PROFILE_DEFAULTS: dict[Profile, dict[str, Any]] = {
    "news": {},
    "semantic": {"model": ENGLISH_MODEL},
    "multilingual": {"model": MULTILINGUAL_MODEL},
    "paper": {"beta": 0.3, "language": "en", "window": None, "max_documents": None},
}
