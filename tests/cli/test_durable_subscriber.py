"""The example that keeps stories in SQLite, against the real service."""

import random
import signal
import sqlite3
import time
from contextlib import closing
from datetime import UTC, datetime
from pathlib import Path

import httpx
import pytest

from deploy.servers import Starwire, wait_until
from tests.service.deployment import Deployment, article

EXAMPLE = Path(__file__).parents[2] / "examples" / "durable_subscriber.py"


@pytest.fixture
def service(brokers, admin, create_topic, redis_server, name, spawn, tmp_path):
    create_topic(f"{create_topic(name)}-out", partitions=3)
    with (
        Deployment(brokers, admin, redis_server, name) as one,
        Starwire([*one.arguments, "--batch-size=5"]) as running,
    ):
        one.snapshot, one.database = f"{running.url}/api/streams/{name}/snapshot", tmp_path / "db"
        program = (EXAMPLE, one.database, brokers, one.snapshot)
        one.subscribe = lambda *watched: spawn(*watched, program=program)
        yield one


def query(service, sql):
    with closing(sqlite3.connect(service.database, timeout=30)) as db:
        is_made = db.execute("SELECT * FROM sqlite_master WHERE name = 'story_members'").fetchall()
        return set(db.execute(sql)) if is_made else set()


def catch_up(service):
    service.settle(240)
    stories = httpx.get(service.snapshot, timeout=60, trust_env=False).json()["stories"]
    expected = {
        (story["cluster_id"], story["version"], story["headline"], member["id"], member["title"])
        for story in stories
        for member in story["members"]
    }
    sql = """SELECT cluster_id, version, headline, id, title
             FROM story_members JOIN stories USING (cluster_id) WHERE status = 'open'"""
    wait_until(lambda: query(service, sql) == expected, "the table to equal the snapshot")


def bridging(number, one, other):
    """A report of both subjects, with words of its own. Several make their stories merge."""
    words = zip(*(article(4 * n)["text"].split()[:12] for n in (one, other)), strict=True)
    mixed = [word for pair in words for word in pair] + article(number)["text"].split()[12:]
    return {"id": f"a{number}", "title": " ".join(mixed[:5]), "text": " ".join(mixed)}


def test_it_is_killed_under_load_and_ends_equal_to_the_snapshot(service):
    chance, retracted = random.Random(1), set()
    service.send(range(40))
    service.settle(240)
    for turn in range(1, 13):
        subscriber = service.subscribe()
        for step in range(chance.randint(2, 8)):
            first = 400 * turn + 40 * step
            service.send(range(first, first + 32))
            time.sleep(chance.uniform(0, 0.2))
            service.send(bridging(first + 32 + n, first // 4, first // 4 + 1) for n in range(6))
            retracted.add(gone := f"a{first + chance.randrange(32)}")
            service.send_raw(gone.encode(), None)
        assert subscriber.result(signal.SIGKILL).status == -signal.SIGKILL
    assert query(service, "SELECT * FROM members WHERE batch > (SELECT snapshot_batch FROM origin)")
    service.subscribe()
    catch_up(service)
    assert query(service, "SELECT * FROM stories WHERE status = 'merged'")
    assert not retracted & {id_ for [id_] in query(service, "SELECT id FROM members")}


def test_it_alerts_once_at_three_sources_and_never_on_a_backfill(service):
    def reports(numbers, time, place="Port Avery"):
        for number in numbers:
            one = article(number, published_at=time.isoformat(), source=f"Paper {number}")
            said = f"The {one['title']} of {place} and {one['text']} in {place}."
            service.send([one | {"text": said, "lang": "en"}])
        catch_up(service)

    now = datetime.now(UTC)
    service.send([100])
    service.settle(240)
    subscriber = service.subscribe("Port Avery", "Lake Orrin")
    wait_until(lambda: query(service, "SELECT * FROM origin"), "the snapshot")
    reports(range(8, 12), now.replace(year=now.year - 3, day=1), "Lake Orrin")
    assert query(service, "SELECT name, is_due FROM alerts") == {("Lake Orrin", 0)}
    reports([0, 1], now)
    assert not subscriber.so_far().out
    reports([2], now)
    wait_until(lambda: not query(service, "SELECT * FROM alerts WHERE is_due"), "the alert")
    [alert] = subscriber.result(signal.SIGKILL).lines
    assert (alert["cluster_id"],) in query(service, "SELECT cluster_id FROM members WHERE id='a2'")

    subscriber = service.subscribe("Port Avery")
    reports([3], now)
    assert not subscriber.result(signal.SIGKILL).out
