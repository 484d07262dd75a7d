"""A seeded editor for the load, and the rules that its edits must meet."""

import json
import random
from collections import Counter, deque

RUBBISH = (b"", b"{", b'{"action": "apart", "documents": ["a1"]}', b'{"action": "burn"}')


class EditGenerator:
    """No two of its edits name the same article, so few contradict each other."""

    def __init__(self, seed):
        self._random = random.Random(f"desk {seed}")
        self._made, self._recent = 0, deque(maxlen=60)
        self._unnamed = deque(maxlen=40)

    def read(self, id):
        self._unnamed.append(id)

    def write(self):
        """The key and value of a record for the topic of edits, or None."""
        choose = self._random.choice
        kind = choose(["together", "apart", "move", "headline"] * 3 + ["undo", "resend", "rubbish"])
        if kind in ("undo", "resend") and self._recent:
            is_late = kind == "undo" and choose([False, True])  # Its story may have ended.
            key, value = self._recent.popleft() if is_late else self._recent.pop()
            return key, (value if kind == "resend" else None)
        self._made += 1
        id = f"e{self._made}"
        if kind in ("undo", "resend", "rubbish") or len(self._unnamed) < 10:
            return id.encode(), choose(RUBBISH)
        named = self._random.sample([*self._unnamed], 1 if kind == "headline" else 2)
        for one in named:
            self._unnamed.remove(one)
        edit = {"id": id, "action": kind, "documents": named, "text": f"Headline {id}"}
        edit["level"] = choose(["story", "story", "storyline"])
        self._recent.append((id.encode(), json.dumps(edit).encode()))
        return self._recent[-1]


def check_edits(evidence, clusters, holders):
    """Each edit took effect or was refused, once, and those that stand are true of the events."""
    latest, malformed, erased = {}, set(), set()
    for partition, offset, key, value in evidence.edit_records:
        if value in RUBBISH:
            malformed.add((partition, offset))
        elif value is None and (partition, offset) in evidence.erasures:
            erased.add(key.decode())
        else:
            latest[key.decode()] = value and json.loads(value)
    storylines = _storylines(evidence)
    letters, rows = Counter(evidence.edit_letters), evidence.edits
    for origin in sorted(malformed | letters.keys()):
        if letters[origin] != 1:
            yield f"the edit at {origin} has {letters[origin]} dead letters"
    for id, edit in latest.items():
        row = rows.get(id)
        if row and not edit:
            yield f"{id} was undone, and is stored"
        elif edit and not row and id not in erased:
            yield f"{id} was lost"
        elif row and row.status == "standing":
            yield from _untruths(edit, row, clusters, holders, storylines)
    for story, cluster in clusters.items():
        id = cluster.headline.removeprefix("Headline ")
        if story in evidence.clusters and latest.get(id, True) is None:
            yield f"{id} was undone, and {story} has its headline"
    for id, row in rows.items():
        if row.status == "overridden" and row.overridden_by not in latest:
            yield f"{id} was overridden by no edit"
        for named in filter(None, row.edit.documents):
            if row.status in ("standing", "overridden") and named not in holders:
                yield f"{id} names {named}, which was retracted"


def _storylines(evidence):
    """For each story, the latest event of its storyline, if that is open."""
    latest, homes = {}, {}
    for key, event in evidence.storyline_events:
        latest[key] = event
        homes |= dict.fromkeys((story["id"] for story in event["added"]), key)
    return {
        story: latest[key]
        for story, key in homes.items()
        if latest[key]["type"] in ("created", "updated")
    }


def _untruths(edit, row, clusters, holders, storylines):
    def survivor(id):
        while clusters[id].into:
            id = clusters[id].into
        return id

    named = [id for id in edit["documents"] if id in row.edit.documents and id in holders]
    stories = [set(map(survivor, holders[id])) for id in named]
    if edit["action"] == "headline" and named:  # It stays with its story if the article leaves.
        stories = [{survivor(id) for id in row.stories if id in clusters}]
    if edit.get("level") == "storyline":
        homes = [[storylines[story] for story in some if story in storylines] for some in stories]
        yield from _untruths_of_storylines(edit, [*filter(None, homes)])
    elif edit["action"] == "headline" and named:
        if edit["text"] not in {clusters[story].headline for story in stories[0]}:
            yield f"{edit['id']} stands, and no story has its headline"
    elif len(named) == 2 and stories[0].isdisjoint(stories[1]) != (edit["action"] == "apart"):
        yield f"{edit['id']} ({edit['action']}) stands, and its articles are in {stories}"


def _untruths_of_storylines(edit, homes):
    """`homes` has, for each article, the latest events of the open storylines that hold it."""
    ids = [{event["storyline_id"] for event in events} for events in homes]
    if not all(any(event.get("edited") for event in events) for events in homes):
        yield f"{edit['id']} stands, and {ids} are not marked as edited"
    if edit["action"] == "headline" and homes:
        if edit["text"] not in {event["name"] for event in homes[0]}:
            yield f"{edit['id']} stands, and no storyline has its name"
    elif len(ids) == 2 and ids[0].isdisjoint(ids[1]) != (edit["action"] == "apart"):
        yield f"{edit['id']} ({edit['action']}) stands, and its articles are in {ids}"
