import gzip
import json
import os
import pty
import random
import subprocess
import sys
from collections import defaultdict
from contextlib import suppress

import pytest

from consumer.cli.commands.demo import SAMPLE


def groups(result):
    return {frozenset(line["members"]) for line in result.lines}


def test_a_pipe_gets_every_cluster_and_the_events_fold_to_them(starwire, sample, tmp_path):
    log = tmp_path / "events.jsonl.gz"
    result = starwire("cluster", SAMPLE, "--window", "12h", "--batch-size", 7, "--events", log)
    assert (result.status, result.err) == (0, "")
    assert {line["status"] for line in result.lines} == {"open", "closed"}
    primary = [id_ for c in result.lines for id_ in c["members"] if id_ not in c["secondary"]]
    assert sorted(primary) == sorted(article["id"] for article in sample)
    folded, into = defaultdict(set), {}
    for event in map(json.loads, gzip.decompress(log.read_bytes()).splitlines()):
        folded[event["cluster_id"]] -= set(event["removed"])
        folded[event["cluster_id"]] |= {member["id"] for member in event["added"]}
        if "into" in event:
            into[event["cluster_id"]] = event["into"]
    for loser, survivor in into.items():
        while survivor in into:
            survivor = into[survivor]
        folded[survivor] |= folded.pop(loser)
    assert {c["cluster_id"]: set(c["members"]) for c in result.lines} == {
        cluster_id: members for cluster_id, members in folded.items() if members
    }


def test_the_order_of_a_file_does_not_matter(starwire, sample, write, monkeypatch):
    expected = starwire("cluster", SAMPLE, "--window", "1d").out
    shuffled = random.Random(1).sample(sample, len(sample))
    assert starwire("cluster", write(sample[::-1]), "--window", "1d").out == expected
    monkeypatch.setattr("consumer.input.archive._IN_MEMORY", 5000)  # most now wait on disk
    halves = write(shuffled[:30], "a.jsonl"), write(shuffled[30:], "b.jsonl")
    assert starwire("cluster", *halves, "--window", "1d").out == expected


def test_stray_dates_in_the_future_change_nothing_else(starwire, sample, write):
    strays = [{"id": id_, "title": id_, "published_at": "2099-01-01"} for id_ in ("x1", "y2", "z3")]
    misdated = sample[2] | {"published_at": "2099-01-01"}
    result = starwire("cluster", write([*sample[:2], misdated, *strays, *sample[2:]]))
    alone = {frozenset([stray["id"]]) for stray in strays}
    assert groups(result) == groups(starwire("cluster", SAMPLE)) | alone
    assert {line["status"] for line in result.lines} == {"open"}


def test_a_later_line_revises_or_retracts_whatever_its_date(starwire, sample, write):
    earlier = sample[-1] | {"title": "Corrected", "published_at": "2026-11-11T00:00:00Z"}
    retraction = {"id": sample[0]["id"], "retracted": True}
    result = starwire("cluster", write([*sample, earlier, retraction]), "--events", "-")
    titles = {m["id"]: m["title"] for event in result.lines for m in event["added"]}
    assert titles[earlier["id"]] == "Corrected"
    assert "news.jsonl:61: note: the id 'fiction-60' was used before" in result.err
    assert sample[0]["id"] not in set().union(
        *groups(starwire("cluster", write([*sample, retraction])))
    )


@pytest.mark.parametrize("algorithm", ["icsd", "csd"])
def test_bad_lines_are_named_and_show_in_the_status(starwire, sample, write, algorithm):
    path = write([sample[0], "{", {"id": "x" * 2000, "title": "Long id"}])
    result = starwire("cluster", path, "--algorithm", algorithm)
    assert (result.status, groups(result)) == (3, {frozenset([sample[0]["id"]])})
    assert "news.jsonl:2: invalid JSON" in result.err
    assert "news.jsonl:3: " in result.err
    assert "1 record used, 2 left out" in result.err
    assert starwire("cluster", write(["{"])).status == 1


def test_an_empty_file_says_so(starwire, write):
    result = starwire("cluster", write([]))
    assert (result.status, result.out, result.err) == (0, "", "starwire: there are no records\n")


def test_an_algorithm_for_whole_files(starwire, sample):
    result = starwire("cluster", SAMPLE, "--algorithm", "okm", "--k", 4)
    assert len(result.lines) == 4
    assert set().union(*groups(result)) == {article["id"] for article in sample}


@pytest.mark.parametrize("given", ["option", "variable"])
def test_engine_options_reach_the_engine(starwire, monkeypatch, given):
    usual = starwire("cluster", SAMPLE)
    if given == "variable":
        monkeypatch.setenv("STARWIRE_BETA", "0.9")
    strict = starwire("cluster", SAMPLE, *["--beta", "0.9"] * (given == "option"))
    assert len(strict.lines) > 2 * len(usual.lines)


def test_the_event_log_never_overwrites_the_input(starwire, sample, write):
    path = write(sample)
    before = path.read_bytes()
    result = starwire("cluster", path, "--events", path.parent / "." / path.name)
    assert (result.status, path.read_bytes()) == (2, before)


def test_a_terminal_gets_a_table_in_which_text_stays_text(sample):
    hostile = {"id": "x", "title": "[red]Alert[/red] \x1b]0;owned\x07 caf\xe9"}
    lines = "".join(json.dumps(article) + "\n" for article in [*sample, hostile])
    screen, terminal = pty.openpty()
    process = subprocess.Popen(
        [sys.executable, "-m", "consumer", "cluster", "-", "--top", "60"],
        stdin=subprocess.PIPE,
        stdout=terminal,
        stderr=terminal,
        env=os.environ | {"TERM": "xterm", "COLUMNS": "130", "PYTHONIOENCODING": "ascii"},
    )
    os.close(terminal)
    with process.stdin:
        process.stdin.write(gzip.compress(lines.encode()))
    shown = b""
    with suppress(OSError):  # how Linux says that the other end has closed
        while chunk := os.read(screen, 1 << 16):
            shown += chunk
    os.close(screen)
    assert process.wait() == 0, shown
    for expected in (
        b"Clustering",
        b"Headline",
        b"Kestrel",
        b"61 articles in",
        b"[red]Alert[/red]",
    ):
        assert expected in shown
    assert b"\x1b]0;" not in shown


def test_no_server_library_is_loaded(spawn):
    result = spawn("cluster", SAMPLE, program=("-X", "importtime", "-m", "consumer")).result()
    loaded = {line.rpartition("|")[2].strip() for line in result.err.splitlines()}
    assert result.status == 0
    assert "numba" in loaded
    assert not loaded & {"confluent_kafka", "redis", "fastapi", "rich", "sklearn", "httpx"}


def test_edits_of_storylines_take_effect(starwire, write):
    first, second = (line["members"][0] for line in starwire("cluster", SAMPLE).lines[:2])
    edits = [
        {"id": "join", "action": "together", "documents": [first, second], "level": "storyline"},
        {
            "id": "name",
            "action": "headline",
            "documents": [first],
            "text": "Both",
            "level": "storyline",
        },
        {"id": "bad", "action": "together", "documents": [first, second], "level": "saga"},
    ]
    result = starwire("cluster", SAMPLE, "--storylines", "--edits", write(edits, "edits.jsonl"))
    assert (result.lines[0]["name"], result.lines[0]["edited"]) == ("Both", True)
    assert result.lines[0]["size"] >= 2
    assert "edits.jsonl:3: level must be one of story, storyline" in result.err


def test_edits_take_effect_and_bad_ones_are_named_by_line(starwire, write):
    first, second = (line["members"] for line in starwire("cluster", SAMPLE).lines[:2])
    edits = [
        {"id": "join", "action": "together", "documents": [first[0], second[0]]},
        {"id": "title", "action": "headline", "documents": [second[0]], "text": "One story"},
        {"id": "bad", "action": "apart", "documents": [first[0]]},
        {"id": "lost", "action": "move", "documents": [first[0], "nobody"]},
    ]
    result = starwire("cluster", SAMPLE, "--edits", write(edits, "edits.jsonl"))
    story = result.lines[0]
    assert {*first, *second} <= set(story["members"])
    assert (story["headline"], story["edited"]) == ("One story", True)
    assert "edits.jsonl:3: apart takes 2" in result.err
    assert "edits.jsonl:4: no article has the id 'nobody'" in result.err
    assert result.status


@pytest.mark.parametrize(
    ("layout", "line"),
    [
        (lambda edits: json.dumps(edits), 1),
        (lambda edits: "\ufeff" + json.dumps(edits, indent=2), 10),
        (lambda edits: "\r".join(map(json.dumps, edits)), 2),
    ],
    ids=["array", "indented", "carriage returns"],
)
def test_edits_are_read_however_they_were_saved(starwire, tmp_path, layout, line):
    first = starwire("cluster", SAMPLE).lines[0]["members"][0]
    title = {"id": "title", "action": "headline", "documents": [first], "text": "Retitled"}
    (path := tmp_path / "edits.json").write_bytes(layout([title, {"id": "bad"}]).encode())
    result = starwire("cluster", SAMPLE, "--edits", path)
    assert result.lines[0]["headline"] == "Retitled"
    assert f"edits.json:{line}: " in result.err


@pytest.mark.parametrize(
    "options", ["--format=json", "--format=csv", "--format=table", "--events=-"]
)
def test_a_reader_that_leaves_early_gets_no_traceback(write, sample, options):
    reading, writing = os.pipe()
    os.close(reading)
    command = [sys.executable, "-m", "consumer", "cluster", write(sample), options]
    result = subprocess.run(command, stdout=writing, stderr=subprocess.PIPE, check=False)
    os.close(writing)
    assert result.stderr == b""
