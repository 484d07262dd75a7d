"""The checker's rules for the topic of storylines, and for their rows."""

from collections import defaultdict


def storyline_objections(evidence, clusters):
    """`clusters` are those that the story events fold to."""
    latest, members = {}, defaultdict(set)
    for key, event in evidence.storyline_events:
        id = event["storyline_id"]
        name, before = f"{id} v{event['version']}", latest.get(id, {"version": 0, "type": ""})
        if event["version"] != before["version"] + 1 or before["type"] in ("merged", "closed"):
            yield f"{name} follows v{before['version']} ({before['type']})"
        if key != id.encode() or (event["type"] == "created") != (event["version"] == 1):
            yield f"{name} has the key {key!r} and the type {event['type']}"
        if strangers := set(event["removed"]) - members[id]:
            yield f"{name} removes {sorted(strangers)}, which it does not hold"
        members[id] -= set(event["removed"])
        members[id] |= {story["id"] for story in event["added"]}
        if event["size"] != len(members[id]):
            yield f"{name} has size {event['size']} and {len(members[id])} stories"
        latest[id] = event
    homes = defaultdict(list)
    for id, stories in members.items():
        for story in stories:
            homes[story].append(id)
    yield from _stories(evidence, clusters, latest, homes)
    yield from _rows(evidence, latest, homes)


def _stories(evidence, clusters, latest, homes):
    """Each story is in one storyline, which its events name for as long as it is open."""
    named = {event["cluster_id"]: event.get("storyline_id") for _, event in evidence.events}
    for story in homes.keys() - clusters.keys():
        yield f"{homes[story]} holds {story}, of which nothing was published"
    for story, cluster in clusters.items():
        held = homes.get(story, [])
        if named[story] is None and story not in evidence.clusters:
            continue  # An earlier release published it, and forgot it.
        if not cluster.members:  # A storyline that had closed before it emptied keeps it.
            held = [id for id in held if latest[id].get("reason") != "expired"]
        if len(held) != (cluster.status != "merged" and bool(cluster.members)):
            yield f"{story} is {cluster.status} with {len(cluster.members)} members, and in {held}"
        elif cluster.status == "open" and held != [named[story]]:
            yield f"{story} names {named[story]} and is in {held}"
        elif named[story] is not None and named[story] not in latest:
            yield f"{story} names {named[story]}, of which nothing was published"


def _rows(evidence, latest, homes):
    rows = evidence.storylines
    for id, event in latest.items():
        if event["type"] in ("created", "updated") and id not in rows:
            yield f"{id} is open and not stored"
    for id, row in rows.items():
        stored = row.version, row.size, row.name, row.into
        if stored != tuple(map(latest.get(id, {}).get, ("version", "size", "name", "into"))):
            yield f"{id} is stored as {stored}, which its events do not say"
    for story, row in evidence.clusters.items():
        if homes.get(story, [row.storyline]) != [row.storyline]:
            yield f"{story} is stored in {row.storyline} and folds into {homes[story]}"
