"""What an instance is told."""

import re
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from typing import Literal

from consumer.engine_options import EngineOptions
from consumer.input.records import Decoder
from consumer.kafka.access import KafkaOptions

Start = Literal["earliest", "latest"] | datetime


@dataclass(frozen=True)
class ServiceConfig:
    kafka: KafkaOptions
    redis_url: str = field(default="redis://127.0.0.1:6379/0", repr=False)
    input_topics: tuple[str, ...] = ("news",)
    input_pattern: re.Pattern[str] | None = None
    output_topic: str = "cluster-updates"
    redis_prefix: str = "starwire"
    engine: EngineOptions = field(default_factory=EngineOptions)
    decoder: Decoder = field(default_factory=Decoder)
    http: tuple[str, int] = ("127.0.0.1", 9464)
    allowed_hosts: tuple[str, ...] = ()
    edit_token: str | None = field(default=None, repr=False)
    linger: timedelta = timedelta(milliseconds=50)
    session_timeout: timedelta = timedelta(seconds=6)
    start: Start = "earliest"

    @property
    def key_prefix(self) -> str:
        return f"{self.redis_prefix}:{self.output_topic}"
