"""Writes the fixtures in format-1/ with the released code: `python -m tests.upgrades.record`."""

import base64
import json
import os
import sys
from datetime import timedelta
from pathlib import Path

SETTINGS = {"news": {}, "semantic": {"model": None}, "paper": {"window": timedelta(days=7)}}


def record(profile):
    """The compacted changelog and the events, a JSON object a line. It imports the release."""
    import msgspec
    from old_news import BEFORE, fields_of

    from clustering.engine import Document, Engine, EngineSettings, Retraction
    from state.changelog import head_record, row_records
    from state.codec import encode_rows
    from state.head import Counts, Head

    settings = EngineSettings.for_profile(profile, **SETTINGS[profile])
    engine, counts = Engine(settings, "news", "old"), Counts()
    changelog, events = {}, []
    for batch in BEFORE:
        records = [
            Retraction(one) if isinstance(one, str) else Document(**fields_of(one, profile))
            for one in batch
        ]
        update = engine.apply(records)
        counts += Counts(update.applied, update.unchanged, len(update.rejected), update.unmatched)
        changelog |= row_records(encode_rows(update.rows))
        events += update.events
    head = Head(
        history="old",
        settings=settings,
        progress=update.rows.progress,
        counts=counts,
        input_id="input",
        input_offsets=[sum(map(len, BEFORE))],
        output_topic="cluster-updates",
        output_id="output",
        output_partitions=1,
        checksum=encode_rows(engine.rows()).checksum(),
    )
    for key, value in [*changelog.items(), head_record(head)]:
        if value:
            yield {"key": key.decode(), "value": base64.b64encode(value).decode()}
    for event in events:
        yield {"event": msgspec.json.decode(msgspec.json.encode(event))}


if __name__ == "__main__":
    if __package__:
        from tests.upgrades.released import released_code

        environment = os.environ | {"PYTHONPATH": str(released_code())}
        os.execve(sys.executable, [sys.executable, __file__], environment)
    for profile in SETTINGS:
        lines = (json.dumps(line, separators=(",", ":")) + "\n" for line in record(profile))
        Path(__file__).with_name("format-1").joinpath(f"{profile}.jsonl").write_text("".join(lines))
