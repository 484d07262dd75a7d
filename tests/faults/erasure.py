"""The checker's rule that a name which only withdrawn versions held is found nowhere.

The workload coins a name for each title, text and URL, which only copies of it share.
"""

import json
import math
from bisect import bisect_right
from collections import defaultdict

from tests.faults.workload import NAME


def survivals(evidence, versions):
    """`versions` are the input's documents, each with its place and that of its withdrawal."""
    spans = _spans(evidence.heads, versions)
    for key, event in [*evidence.events, *evidence.storyline_events]:
        for name in _names(json.dumps(event).encode()):
            if not any(first <= event["batch"] <= last for first, last in spans[name]):
                fields = [field for field, value in event.items() if name in str(value)]
                yield f"{name} is in {fields} of {key.decode()} v{event['version']}"
    for store, contents in {
        "the changelog": evidence.changelog_rows,
        "Redis": evidence.redis_contents,
        "the answer": evidence.answers,
    }.items():
        for where, content in contents.items():
            for name in _names(content):
                if not any(last == math.inf for _, last in spans[name]):
                    yield f"{name} is in {store} at {where}"


def _spans(heads, versions):
    """For each name, the first and last batches in which each of its holders may have stood.

    A head tells only that a record was in one of the batches since the head before.
    """
    reached = defaultdict(list)
    for partition in range(len(heads[-1].input_offsets)):
        for head in heads:
            offsets = head.input_offsets
            reached[partition].append(offsets[partition] if partition < len(offsets) else 0)

    def head_after(partition, offset):
        return bisect_right(reached[partition], offset)

    spans = defaultdict(list)
    for version in versions:
        taken, last = head_after(*version.place), math.inf
        if version.withdrawal and (withdrawn := head_after(*version.withdrawal)) < len(heads):
            # The release that wrote format 1 did not erase.
            last = heads[withdrawn].batch - 1 if heads[withdrawn].format > 1 else math.inf
        for name in _names(json.dumps(version.document).encode()):
            spans[name].append((heads[taken - 1].batch + 1 if taken else 0, last))
    return spans


def _names(content):
    return set(NAME.findall(content.decode("latin-1").lower()))
