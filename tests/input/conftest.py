import pytest

from clustering.decoding.bad_records import BadRecord
from consumer.input.records import Decoder
from consumer.input.sources import read_sources


@pytest.fixture
def read(tmp_path):
    """A file's records, with `LINE: reason` for a bad one. `content` may write to the path."""

    def read(name, content, **options):
        path = tmp_path / name
        if callable(content):
            content(path)
        else:
            path.write_bytes(content.encode() if isinstance(content, str) else content)
        return [
            f"{entry.place.rpartition(':')[2]}: {entry.record}"
            if isinstance(entry.record, BadRecord)
            else entry.record
            for entry in read_sources([str(path)], Decoder(**options))
        ]

    return read
