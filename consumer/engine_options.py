"""What a person has said about the engine, apart from what the profile or the state says."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from clustering.model.settings import EngineSettings


@dataclass(frozen=True)
class EngineOptions:
    given: Mapping[str, Any] = field(default_factory=dict)
    """The fields of EngineSettings that were set, on the command line or in the environment."""
    batch_size: int = 1000
    k: int | None = None

    def settings(self, stored: EngineSettings | None = None) -> EngineSettings:
        """What was given, over `stored` or else over the profile's defaults.

        Stored settings of another profile than the given one count for nothing.
        """
        if stored is None or self.given.get("profile", stored.profile) != stored.profile:
            return EngineSettings.for_profile(**self.given)
        return replace(stored, **self.given)
