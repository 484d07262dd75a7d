"""What is published in place of an input record that cannot be used."""

from typing import Annotated

import msgspec
from confluent_kafka import Message
from msgspec import Meta, Struct

from clustering.model.rows import EditRow

SCHEMA_VERSION = 1
KEPT_BYTES = 64 << 10
_LONGEST_REASON = 1000


class DeadLetter(Struct):
    """An input record that had no effect, and why."""

    schema: Annotated[int, Meta(description="The version of this format.")]
    reason: Annotated[str, Meta(description="What is wrong with the record, in plain words.")]
    topic: Annotated[str, Meta(description="The input topic, or that of its edits.")]
    partition: Annotated[int, Meta(description="The record's partition.")]
    offset: Annotated[int, Meta(description="The record's offset.")]
    key: Annotated[bytes | None, Meta(description="The first 64 KiB of its key, in base64.")]
    value: Annotated[bytes | None, Meta(description="The first 64 KiB of its value, in base64.")]
    size: Annotated[int, Meta(description="The length of the whole value, in bytes.")]


def dead_letter(message: Message, reason: str) -> DeadLetter:
    key, value = message.key(), message.value()
    return DeadLetter(
        schema=SCHEMA_VERSION,
        reason=reason[:_LONGEST_REASON].encode(errors="backslashreplace").decode(),
        topic=message.topic() or "",
        partition=message.partition() or 0,
        offset=message.offset() or 0,
        key=key and key[:KEPT_BYTES],
        value=value and value[:KEPT_BYTES],
        size=len(value or b""),
    )


def refusal(topic: str, row: EditRow) -> DeadLetter:
    """Its record may be long gone, so the value is the edit as it was understood."""
    key, value = row.edit.id.encode(), msgspec.json.encode(row.edit)
    origin, reason = row.origin or (0, 0), row.reason or ""
    return DeadLetter(SCHEMA_VERSION, reason, topic, *origin, key, value[:KEPT_BYTES], len(value))
