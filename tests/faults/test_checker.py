"""The checker passes the evidence of an undisturbed run, and notices each way of spoiling it."""

import copy
import json
from operator import itemgetter

import pytest

from tests.faults.checker import check, summarise
from tests.faults.deployment import Deployment
from tests.faults.workload import NAME


@pytest.fixture(scope="module")
def sound(brokers):
    with Deployment(brokers, instances=1, window=200) as deployment:
        deployment.streams[0].load.send(2200)
        (evidence,) = deployment.evidence()
    return evidence


def test_an_undisturbed_run_is_sound(sound):
    assert not summarise(check(sound))


def test_the_load_reaches_every_kind_of_change(sound):
    events = [event for _, event in sound.events]
    assert {event["type"] for event in events} == {"created", "updated", "merged", "closed"}
    assert any(event["retracted"] for event in events)
    assert any(event.get("withdrawn") and not event["size"] for event in events)
    assert sound.dead_letters
    standing = [row.edit for row in sound.edits.values() if row.status == "standing"]
    assert {edit.action for edit in standing} == {"together", "apart", "move", "headline"}
    assert {edit.level for edit in standing} == {"story", "storyline"}
    assert sound.head["counts"]["unchanged"]
    assert "a1" not in sound.articles, "retention should have run out for the first article"


def repeat_an_event(evidence):
    evidence.events.append(evidence.events[0])


def lose_an_event(evidence):
    evidence.events.remove(next(one for one in evidence.events if one[1]["version"] == 2))


def misstate_a_size(evidence):
    evidence.events[0][1]["size"] += 1


def skip_a_record(evidence):
    article = {"id": "skipped", "title": "Skipped", "published_at": "2024-01-01T00:00:00Z"}
    evidence.records.insert(0, (0, 0, b"skipped", json.dumps(article).encode()))


def ignore_a_retraction(evidence):
    evidence.records.append((0, 0, next(iter(evidence.articles)).encode(), None))


def bring_back_an_old_revision(evidence):
    member = next(m for _, e in evidence.events for m in e["added"] if m["url"].endswith("/1"))
    key, last = evidence.events[-1]
    stale = member | {"url": member["url"][:-1] + "0"}
    evidence.events.append((key, last | {"batch": 1 << 30, "added": [stale]}))


def repeat_a_dead_letter(evidence):
    evidence.dead_letters.append(evidence.dead_letters[0])


def lose_a_dead_letter(evidence):
    evidence.dead_letters.pop()


def leave_a_resend_uncounted(evidence):
    evidence.records.append(evidence.records[-1])


def repeat_a_batch(evidence):
    evidence.heads.append(evidence.heads[-1])


def lose_a_vertex_from_redis(evidence):
    del evidence.redis_rows[next(key for key in evidence.redis_rows if key.startswith(b"v:"))]


def forget_the_newest_article(evidence):
    newest = max(evidence.articles.values(), key=lambda row: row.published_at)
    for rows in (evidence.redis_rows, evidence.changelog_rows):
        del rows[f"a:{newest.id}".encode()]


def unlist_a_story(evidence):
    evidence.listed.pop()


def skip_an_edit(evidence):
    edit = {"id": "skipped", "action": "apart", "documents": ["a1", "a2"]}
    evidence.edit_records.append((0, 1 << 30, b"skipped", json.dumps(edit).encode()))


def refuse_an_edit_twice(evidence):
    evidence.edit_letters.append(evidence.edit_letters[0])


def let_edits_come_undone(evidence):
    evidence.edit_records = [
        (*origin, value and value.replace(b"together", b"apart"))
        for *origin, value in evidence.edit_records
    ]


def let_edits_of_storylines_come_undone(evidence):
    for _, event in evidence.storyline_events:
        event.pop("edited", None)


def lose_a_storyline_event(evidence):
    evidence.storyline_events.pop()


def repeat_a_storyline_event(evidence):
    evidence.storyline_events.append(evidence.storyline_events[0])


def misname_a_storyline(evidence):
    evidence.events[-1][1]["storyline_id"] = "another"


def erased_name(evidence):
    """From the URL of a version that was published and then revised."""
    members = (member for _, event in evidence.events for member in event["added"])
    urls = {(member["id"], member["url"][-2:]): member["url"] for member in members}
    return next(
        NAME.search(url)[0] for (id, end), url in urls.items() if end == "/0" and (id, "/1") in urls
    )


def keep_a_name_as_a_keyword(evidence):
    name = erased_name(evidence)
    max((event for _, event in evidence.events), key=itemgetter("batch"))["keywords"].append(name)


def keep_a_name_in_the_changelog(evidence):
    evidence.changelog_rows[b"l:name"] = erased_name(evidence).encode()


def keep_a_name_in_redis(evidence):
    evidence.redis_contents[b"words"] = erased_name(evidence).encode()


def keep_a_name_in_an_answer(evidence):
    evidence.answers["snapshot"] += erased_name(evidence).title().encode()


def miss_a_late_retraction(evidence):
    for _, event in evidence.events:
        event.pop("withdrawn", None)


SPOILERS = {
    lose_a_storyline_event: "storylines",
    repeat_a_storyline_event: "storylines",
    misname_a_storyline: "storylines",
    skip_an_edit: "edits",
    refuse_an_edit_twice: "edits",
    let_edits_come_undone: "edits",
    let_edits_of_storylines_come_undone: "edits",
    repeat_an_event: "versions",
    lose_an_event: "versions",
    misstate_a_size: "events",
    skip_a_record: "documents",
    ignore_a_retraction: "documents",
    bring_back_an_old_revision: "order",
    repeat_a_dead_letter: "dead letters",
    lose_a_dead_letter: "dead letters",
    leave_a_resend_uncounted: "counts",
    repeat_a_batch: "changelog",
    lose_a_vertex_from_redis: "changelog",
    forget_the_newest_article: "Redis",
    unlist_a_story: "Redis",
    keep_a_name_as_a_keyword: "erasure",
    keep_a_name_in_the_changelog: "erasure",
    keep_a_name_in_redis: "erasure",
    keep_a_name_in_an_answer: "erasure",
    miss_a_late_retraction: "documents",
}


@pytest.mark.parametrize("spoil", SPOILERS)
def test_the_checker_notices(sound, spoil):
    evidence = copy.deepcopy(sound)
    spoil(evidence)
    assert SPOILERS[spoil] in {violation.rule for violation in check(evidence)}
