"""Edits on real Kafka and Redis: by the topic, the command and HTTP."""

import json
import urllib.error
import urllib.request
from contextlib import contextmanager

import pytest
from click.testing import CliRunner
from structlog.testing import capture_logs

from consumer.cli.entry import starwire
from consumer.service.leadership import leader
from deploy.servers import wait_until
from tests.service.deployment import named

TOKEN = "n1ght-desk"


def groups(deployment):
    return sorted(sorted(members) for members in deployment.open_clusters().values())


def story(*numbers):
    return sorted(named(numbers))


def put(deployment, key, value):
    """Sends a record to the topic of edits, and waits until it is in Redis."""
    offsets = []
    value = json.dumps(value) if isinstance(value, dict) else value
    deployment.producer.produce(
        deployment.names.edits,
        value,
        key,
        on_delivery=lambda _, sent: offsets.append(sent.offset()),
    )
    deployment.producer.flush()
    wait_until(lambda: sum(deployment.head().edits_read.offsets) > offsets[0], "the edit", 60)


def command(deployment, *words):
    return CliRunner().invoke(starwire, ["edit", *words, *deployment.arguments])


@contextmanager
def http(deployment, **changes):
    instance = deployment.start(http=("127.0.0.1", 0), **changes)

    def call(method, path, body=None, **headers):
        address = f"{url}/api/streams/{deployment.stream}/{path}"
        data = body and json.dumps(body).encode()
        try:
            answer = urllib.request.urlopen(
                urllib.request.Request(address, data, headers, method=method)
            )
        except urllib.error.HTTPError as refusal:
            answer = refusal
        with answer:
            return answer.status, json.load(answer)

    with instance.service.listening() as url:
        yield call


@pytest.fixture
def running(deployment):
    """It has two stories: a0 to a3, and a4 to a7."""
    deployment.send(range(8))
    deployment.start().becomes("leading")
    deployment.settle()
    return deployment


def test_an_edit_holds_through_a_restart_and_a_null_value_undoes_it(running):
    put(running, "e", {"id": "e", "action": "together", "documents": ["a0", "a4"]})
    assert groups(running) == [story(*range(8))]
    running.instances.pop().stop()
    running.start().becomes("leading")
    put(running, "h", {"action": "headline", "documents": ["a5"], "text": "One story"})
    [whole] = running.check()
    assert (whole.size, whole.headline, whole.edited) == (8, "One story", True)
    put(running, "e", None)
    assert groups(running) == [story(0, 1, 2, 3), story(4, 5, 6, 7)]
    assert not running.dead_letters()


def test_bad_edits_get_dead_letters_and_one_that_is_early_waits(running, monkeypatch):
    put(running, "early", {"action": "move", "documents": ["a8", "a0"]})
    put(running, "never", {"action": "apart", "documents": ["a0", "nobody"]})
    put(running, "bad", b"{")
    running.send([8])
    head = running.settle()
    monkeypatch.setattr(leader, "_EDIT_TIMEOUT", 0)
    wait_until(lambda: len(running.dead_letters()) == 2, "the wait to end", 60)
    bad, never = running.dead_letters()
    assert (bad["topic"], bad["offset"]) == (running.names.edits, 2)
    assert (never["offset"], never["reason"]) == (1, "no article has the id 'nobody'")
    assert story(0, 1, 2, 3, 8) in groups(running)
    assert head.counts.dead == 0

    def metric(name, **labels):
        return running.instances[0].metric(name, running.stream, **labels)

    wait_until(lambda: metric("edits", status="waiting") == 0, "the gauge", 60)
    wait_until(lambda: metric("edit_records_total", outcome="refused") == 2, "the counter", 60)
    wait_until(lambda: metric("edits", status="standing") == 1, "the gauge", 60)
    assert metric("edit_records_total", outcome="edit") == 2


def test_a_retraction_clears_the_topic_of_the_article_and_undoes_nothing(running):
    put(running, "e", {"action": "together", "documents": ["a0", "a4"]})
    running.send_raw(b"a0", None)
    running.settle()
    put(running, "other", None)
    assert {m.key(): m.value() for m in running.read(running.names.edits)}[b"e"] is None
    assert b"a0" not in running.redis.hget(running.keys.edits, "e")
    assert groups(running) == [story(*range(1, 8))]


@pytest.mark.parametrize("policy", ["delete", "compact,delete"])
def test_a_topic_on_which_edits_would_expire_is_not_used(deployment, create_topic, policy):
    edits = create_topic(deployment.names.edits, 1, {"cleanup.policy": policy})
    edit = {"action": "together", "documents": ["a0", "a4"]}
    deployment.producer.produce(edits, json.dumps(edit), "e")
    remedy = f"--topic {edits} --add-config cleanup.policy=compact"
    with capture_logs() as logs:
        deployment.run_once(range(8))
    [warning] = (line for line in logs if line["event"] == "running without edits")
    assert remedy in warning["cause"]
    assert len(groups(deployment)) == 2

    assert remedy in str(command(deployment, "together", "a0", "a4").exception)
    with http(deployment, edit_token=TOKEN) as call:
        assert call("POST", "edits", edit, authorization=f"Bearer {TOKEN}")[0] == 503
    assert len(deployment.read(edits)) == 1


def test_a_recreated_topic_is_read_from_its_start(running):
    for number in range(3):
        put(running, f"h{number}", {"action": "headline", "documents": ["a0"], "text": "Old"})
    running.delete_topic(running.names.edits)
    wait_until(lambda: running.names.edits in running.admin.list_topics().topics, "a new topic", 60)
    assert not command(running, "together", "a0", "a4").exit_code
    wait_until(lambda: len(groups(running)) == 1, "the edit", 60)


def test_the_command_takes_stories_lists_and_undoes(running):
    made = command(running, "together", *running.open_clusters(), "--by", "night desk")
    wait_until(lambda: len(groups(running)) == 1, "the edit", 60)
    [listed] = map(json.loads, command(running, "list").stdout.splitlines())
    assert (listed["id"], listed["by"]) == (made.stdout.strip(), "night desk")
    assert set(listed["documents"]) <= named(range(8))
    assert command(running, "apart", "a0", "a0").exit_code == 2
    command(running, "undo", listed["id"])
    wait_until(lambda: len(groups(running)) == 2, "the undoing", 60)


def test_a_standby_takes_edits_over_http_from_whoever_has_the_token(running):
    edit = {"id": "e/1", "action": "move", "documents": ["a0", "a4"]}
    bearer = {"authorization": f"Bearer {TOKEN}"}
    with http(running) as call:
        assert call("POST", "edits", edit, **bearer)[0] == 403
        assert call("GET", "edits") == (200, {"writable": False, "authorised": False, "edits": []})
    with http(running, edit_token=TOKEN) as call:
        assert call("POST", "edits", edit)[0] == 401
        assert call("POST", f"edits?token={TOKEN}", edit)[0] == 401
        assert call("DELETE", "edits/e", authorization="Bearer wröng")[0] == 401
        assert call("POST", "edits", edit, origin="https://other.example", **bearer)[0] == 403
        assert call("POST", "edits", edit, **bearer, **{"sec-fetch-site": "cross-site"})[0] == 403
        assert call("POST", "edits", edit | {"action": "burn"}, **bearer)[0] == 422
        assert not running.read(running.names.edits)

        assert call("POST", "edits", edit, **bearer)[0] in (200, 202)
        wait_until(lambda: story(0, 4, 5, 6, 7) in groups(running), "the edit", 60)
        target, left = call("GET", "edits/e%2F1")[1]["stories"]
        assert [one["id"] for one in call("GET", f"edits?story={left}")[1]["edits"]] == ["e/1"]
        assert call("GET", f"stories/{target}")[1]["edited"]
        call("DELETE", "edits/e%2F1", **bearer)
        wait_until(lambda: story(0, 1, 2, 3) in groups(running), "the undoing", 60)


def storylines(deployment):
    """The open ones' latest events."""
    events = (json.loads(one.value()) for one in deployment.read(deployment.names.storylines))
    latest = {event["storyline_id"]: event for event in events}
    return [event for event in latest.values() if event["type"] in ("created", "updated")]


@pytest.mark.parametrize("is_lost", [False, True])
def test_storylines_are_edited_by_every_route_and_hold_through_a_rebuild(running, is_lost):
    first, second = (event["storyline_id"] for event in storylines(running))
    assert not command(running, "together", first, second, "--id", "join").exit_code
    wait_until(lambda: len(storylines(running)) == 1, "the edit", 60)
    with http(running, edit_token=TOKEN) as call:
        name = {"id": "name", "action": "headline", "documents": [second], "text": "Both"}
        assert call("POST", "edits", name, authorization=f"Bearer {TOKEN}")[0] in (200, 202)
        put(running, "nothing", None)
        listed = call("GET", f"edits?story={second}")[1]["edits"]
        assert [(one["id"], one["level"]) for one in listed] == [
            ("name", "storyline"),
            ("join", "storyline"),
        ]
    [before] = storylines(running)
    assert (before["size"], before["name"], before["edited"]) == (2, "Both", True)
    assert len(groups(running)) == 2

    while running.instances:
        running.instances.pop().stop()
    if is_lost:
        running.delete_topic(running.names.changelog)
        running.redis.delete(*running.keys)
    rebuilt = CliRunner().invoke(starwire, ["stream", "rebuild", "--yes", *running.arguments])
    assert not rebuilt.exit_code, rebuilt.output
    running.start().becomes("leading")
    put(running, "nothing", None)
    [after] = storylines(running)
    assert (after["storyline_id"], after["name"]) == (before["storyline_id"], "Both")
    assert after["version"] >= before["version"]
    assert not command(running, "apart", "--storylines", "a0", "a4").exit_code
    wait_until(lambda: len(storylines(running)) == 2, "the edit", 60)
    assert not running.dead_letters()


def test_refused_edits_get_no_second_dead_letter_after_the_state_is_lost(running, monkeypatch):
    monkeypatch.setattr(leader, "_EDIT_TIMEOUT", 1000)
    for number in range(1500):
        running.producer.produce(running.names.edits, b"{", f"bad{number}")
    put(running, "orphan", {"action": "detach", "documents": ["nobody"]})
    wait_until(lambda: len(running.dead_letters()) == 1501, "the refusals", 60)
    running.instances.pop().stop()
    running.delete_topic(running.names.changelog)
    running.redis.delete(*running.keys)
    rebuilt = CliRunner().invoke(starwire, ["stream", "rebuild", "--yes", *running.arguments])
    assert not rebuilt.exit_code, rebuilt.output
    assert running.head().edits_refused == {(0, 1500)}

    running.start().becomes("leading")
    put(running, "new", b"{")
    wait_until(lambda: not running.head().edits_refused, "the end of the rereading", 60)
    offsets = [letter["offset"] for letter in running.dead_letters()]
    assert len(offsets) == len(set(offsets)) == 1502


def test_edits_hold_through_a_rebuild(running):
    put(running, "join", {"action": "together", "documents": ["a0", "a4"]})
    put(running, "part", {"action": "detach", "documents": ["a1"]})
    running.instances.pop().stop()
    rebuilt = CliRunner().invoke(starwire, ["stream", "rebuild", "--yes", *running.arguments])
    assert not rebuilt.exit_code, rebuilt.output
    assert groups(running) == [story(0, *range(2, 8)), story(1)]
    running.start().becomes("leading")
    put(running, "part", None)
    assert [one.size for one in running.check()] == [8]
