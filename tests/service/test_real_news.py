"""Rebuilds and wrong dates, with real news through the service."""

import gzip
import json
from collections import defaultdict
from datetime import UTC, datetime, timedelta

import pytest
from confluent_kafka import TopicPartition

from clustering.measures import bcubed
from consumer.engine_options import EngineOptions
from consumer.input.records import Decoder
from tests.service.deployment import Deployment, article
from tests.service.test_stops import command


def read(path, count=None):
    with gzip.open(path) as lines:
        return [json.loads(line) for line in lines][:count]


def primaries(deployment):
    pairs = [(m.id, s.cluster_id) for s in deployment.check() for m in s.members if m.primary]
    assert len(pairs) == len(dict(pairs))
    return dict(pairs)


@pytest.mark.parametrize("deleted", [0, 150], ids=["whole", "half deleted"])
def test_a_rebuild_keeps_most_ids_and_publishes_nothing_retracted(deployment, data_dir, deleted):
    """The set has no dates, so every article is live and free to move."""
    news = read(data_dir / "stories/ecbplus.jsonl.gz")
    retracted = {one["id"] for one in news[::25]}
    deployment.send(news)
    for id_ in retracted:
        deployment.send_raw(id_.encode(), None)
    deployment.run_once(engine=EngineOptions(batch_size=50))
    before, batch = primaries(deployment), deployment.head().batch
    gone = {m.key().decode() for m in deployment.read(deployment.stream) if m.offset() < deleted}
    places = [TopicPartition(deployment.stream, number, deleted) for number in range(3)]
    for deletion in deployment.admin.delete_records(places).values():
        deletion.result()

    assert command(deployment, "rebuild --yes --beta 0.22").exit_code == 0
    deployment.run_once()

    after = primaries(deployment)
    kept = sum(after[id_] == before[id_] for id_ in before) / len(before)
    print(f"{kept:.1%} keep their cluster id")
    assert after.keys() == before.keys()
    assert kept >= 0.85
    told = {m.id for event in deployment.events() if event.batch > batch for m in event.added}
    assert not told & (retracted | gone)


def test_a_rebuild_without_the_services_field_options_is_refused(deployment):
    deployment.send(
        {"id": f"a{n}", "title": f"Note {n}", "wording": article(n)["text"]} for n in range(8)
    )
    deployment.run_once(decoder=Decoder({"text": "wording"}))
    head = deployment.head()
    assert "--field" in str(command(deployment, "rebuild --yes").exception)
    assert deployment.head() == head
    assert command(deployment, "rebuild --yes --field text=wording").exit_code == 0


def test_three_wrong_dates_do_not_spoil_a_backfill(deployment, create_topic, data_dir):
    news = [one for one in read(data_dir / "stories/groundnews.jsonl.gz") if one["labels"]]
    middle = len(news) // 2
    ahead = datetime.fromisoformat(news[middle]["published_at"]) + timedelta(days=30)

    def score(name, place=0, date=None, partitions=()):
        servers = deployment.brokers, deployment.admin, deployment.redis_server
        with Deployment(*servers, create_topic(f"{deployment.stream}{name}", 3)) as stream:
            stream.send(news[:place])
            for number, partition in enumerate(partitions):
                stray = article(4 * number, published_at=date and date.isoformat())
                stream.send([stray], partition=partition)
            if not place:  # The service takes them as live news, before the archive comes.
                stream.start().becomes("leading")
                stream.settle()
                stream.instances[0].stop()
            stream.run_once(news[place:])
            found = defaultdict(list)
            for story in stream.check():
                for member in story.members:
                    found[member.id].append(story.cluster_id)
        return bcubed([found[one["id"]] for one in news], [one["labels"] for one in news]).f

    clean = score("clean")
    cases = {
        "today": (0, datetime.now(UTC), [0, 1, 2]),
        "undated": (0, None, [0, 0, 0]),
        "waiting": (1, datetime.now(UTC), [1, 1, 1]),
        "together": (middle, ahead, [0, 0, 0]),
        "spread": (middle, ahead, [0, 1, 2]),
    }
    scores = {name: score(name, *case) for name, case in cases.items()}
    print(f"clean: {clean:.3f}", {name: round(f, 3) for name, f in scores.items()})
    assert clean > 0.75
    assert min(scores.values()) > clean - 0.02
