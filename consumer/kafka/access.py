"""How to reach Kafka: the brokers, and the user's settings for every client."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True)
class KafkaOptions:
    brokers: str
    settings: Mapping[str, str] = field(default_factory=dict, repr=False)
    """The user's librdkafka settings, which may hold secrets."""
    registry_settings: Mapping[str, str] = field(default_factory=dict, repr=False)
    """Those of them that are for a schema registry's client."""

    def config(
        self, defaults: Mapping[str, Any] | None = None, required: Mapping[str, Any] | None = None
    ) -> dict[str, Any]:
        """A client's configuration. The user's settings override `defaults` but not `required`."""
        common = {"client.id": "starwire", "bootstrap.servers": self.brokers}
        return {**common, **(defaults or {}), **self.settings, **(required or {})}

    def redact(self, text: str) -> str:
        """Blanks the secret settings in a message from librdkafka."""
        for name, value in self.settings.items():
            if value and any(word in name for word in ("password", "secret", "pem", "config")):
                text = text.replace(value, "***")
        return text
