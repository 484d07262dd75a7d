"""Elections, several streams, health, and the process as an operator runs it."""

import re
import threading

import httpx

from clustering.engine import Engine
from consumer.engine_options import EngineOptions
from consumer.kafka.access import KafkaOptions
from consumer.service import instance as service
from consumer.service.leadership.election import Election
from deploy.servers import Starwire, wait_until
from state.store import Store
from tests.service.deployment import Deployment, ids, named


def test_a_standby_takes_over_without_loading_again(deployment, monkeypatch):
    leader = deployment.start().becomes("leading")
    standby = deployment.start().becomes("standby")
    deployment.send(range(30))
    deployment.settle()
    monkeypatch.delattr(Store, "load")

    leader.stop()
    standby.becomes("leading")
    deployment.send(range(30, 60))
    deployment.settle()
    assert ids(deployment.check()) == named(range(60))
    assert standby.metric("redis_rewrites_total", deployment.stream) == 0


def test_a_rebalance_during_a_restore(deployment, create_topic, monkeypatch):
    """An instance loses one of two streams while it loads both, and goes on with the other."""
    other = create_topic(f"{deployment.stream}b")
    both = (deployment.stream, other)
    deployment.run_once(range(30))
    load, may_go_on = Store.load, threading.Event()
    monkeypatch.setattr(Store, "load", lambda *args: may_go_on.wait(120) and load(*args))

    first = deployment.start(input_topics=both)
    wait_until(lambda: len(first.service._held or ()) == 2, "the first election")
    second = deployment.start(input_topics=both)
    wait_until(lambda: second.service._held, "the rebalance")
    assert not first.service.readiness().ok
    may_go_on.set()

    for instance in (first, second):
        wait_until(lambda i=instance: sorted(i.roles().values()) == ["elsewhere", "leading"])
    deployment.send(range(30, 60))
    deployment.settle()
    assert ids(deployment.check()) == named(range(60))


def test_it_leads_again_after_the_poll_interval_has_passed(deployment, monkeypatch):
    timeouts = {
        "session.timeout.ms": "1000",
        "max.poll.interval.ms": "1000",
        "heartbeat.interval.ms": "200",
    }
    instance = deployment.start(kafka=KafkaOptions(deployment.brokers, timeouts)).becomes("leading")
    group = f"{deployment.names.output}.election"
    with monkeypatch.context() as patch:
        patch.setattr(Election, "poll", lambda _, timeout: threading.Event().wait(timeout))
        describe = deployment.admin.describe_consumer_groups
        wait_until(lambda: not describe([group])[group].result().members, "the expulsion")
    wait_until(lambda: describe([group])[group].result().members, "the return")
    deployment.send(range(8))
    deployment.settle()
    instance.becomes("leading")


def test_a_pattern_finds_new_topics_and_one_stopped_stream_spares_the_rest(
    deployment, create_topic
):
    deployment.run_once(range(8), engine=EngineOptions({"beta": 0.35}))
    pattern, engine = re.compile(f"{deployment.stream}.*"), EngineOptions({"beta": 0.25})
    servers = deployment.brokers, deployment.admin, deployment.redis_server
    second, third = f"{deployment.stream}b", f"{deployment.stream}c"
    create_topic(second)
    instance = deployment.start(input_topics=(), input_pattern=pattern, engine=engine)
    wait_until(lambda: instance.roles().get(second) == "leading")

    with Deployment(*servers, create_topic(third), deployment.names.output) as late:
        late.send(range(8))
        late.settle()
        assert ids(late.check()) == named(range(8))
    assert instance.roles() == {deployment.stream: "stopped", second: "leading", third: "leading"}
    assert instance.metric("stopped", deployment.stream) == 1


def test_a_missing_input_topic_is_waited_for(deployment, create_topic):
    topic = f"{deployment.stream}b"
    instance = deployment.start(input_topics=(topic,)).becomes("waiting")
    assert not instance.service.readiness().ok
    create_topic(topic)
    assert instance.becomes("leading").service.readiness().ok


def test_health_fails_when_the_loop_stops_turning(deployment, monkeypatch):
    instance, released = deployment.start().becomes("leading"), threading.Event()
    assert instance.service.health().ok
    apply = Engine.apply
    monkeypatch.setattr(service, "STALL_SECONDS", 0.5)
    monkeypatch.setattr(Engine, "apply", lambda *a, **k: released.wait(60) and apply(*a, **k))
    deployment.send([1])
    wait_until(lambda: deployment.stream in instance.service.health().detail, "the stall")
    released.set()
    wait_until(lambda: instance.service.health().ok, "the loop to turn")


def test_an_instance_that_stays_stalled_gives_its_stream_to_the_standby(deployment, monkeypatch):
    stuck, released = deployment.start().becomes("leading"), threading.Event()
    standby = deployment.start().becomes("standby")
    monkeypatch.setattr(service, "_STALLED_TURNS", 0)
    monkeypatch.setattr(service, "_SHUTDOWN_SECONDS", 0)
    monkeypatch.setattr(service, "_HANDOVER_SECONDS", 0)
    [worker] = stuck.service._workers.values()
    worker.stream.metrics.spent = lambda *_: released.wait(60)
    deployment.send(range(4))
    wait_until(lambda: setattr(worker, "turned_at", float("-inf")) or not stuck.is_alive())

    assert stuck.stops_with() == f"stalled: {deployment.stream}"
    monkeypatch.undo()
    standby.becomes("leading")
    deployment.settle()
    released.set()
    worker.join()
    assert ids(deployment.check()) == named(range(4))


def test_the_process_serves_metrics_and_sigterm_finishes_the_batch(deployment):
    deployment.send(range(3000))
    with Starwire([*deployment.arguments, "--batch-size=20"]) as process:
        wait_until(
            lambda: process.gauge("starwire_batches_total").get(deployment.stream), timeout=240
        )
        metrics = httpx.get(f"{process.url}/metrics", trust_env=False).text
        process.stop()
        assert '"resigned"' in process.output()
    assert re.search(r'starwire_record_latency_seconds_count\{stream="\w+"\} [1-9]', metrics)
    assert len(ids(deployment.check())) == deployment.head().counts.applied
