"""`cluster --format csv`, and advice that is pasted back."""

import csv
import io
import re
import shlex

import pytest


def rows(result):
    assert result.out.startswith("\ufeff")
    return list(csv.DictReader(io.StringIO(result.out[1:], newline="")))


def test_it_has_a_row_for_each_member_of_each_story(starwire, write, sample):
    path = write(sample)
    stories = starwire("cluster", path, "--format=json").lines
    table = rows(starwire("cluster", path, "--format=csv"))
    assert {row["id"] for row in table} == {one["id"] for one in sample}
    assert [(row["id"], row["headline"], int(row["story_size"])) for row in table] == [
        (member, story["headline"], story["size"])
        for story in stories
        for member in story["members"]
    ]
    assert all(row["storyline"] and row["storyline_id"] for row in table)


@pytest.mark.parametrize("title", ["=1+1", "+SUM(A1)", "-2+3 cmd", "@now", "\uff1d1+1"])
def test_no_cell_runs_as_a_formula(starwire, write, title):
    path = write([{"id": title, "title": title, "source": title}])
    [row] = rows(starwire("cluster", path, "--format=csv"))
    assert {row[name] for name in ("id", "title", "source", "headline")} == {f"'{title}"}


def test_other_text_is_kept(starwire, write):
    title = '東京で地震, "強い"; ඉන්දියාව'
    [row] = rows(starwire("cluster", write([{"id": -5, "title": title}]), "--format=csv"))
    assert (row["id"], row["title"]) == ("-5", title)


@pytest.mark.parametrize(
    "record",
    [
        {"_id": {"$oid": "65f1"}, "headline": "Bridge shut", "created": {"$date": 1794204600000}},
        {"id": {"$ref": "x", "the key": "65f1"}, "title": "Bridge shut"},
        {"id": 1, "title": {"rendered": "Bridge shut"}},
    ],
)
def test_advice_works_when_it_is_pasted(starwire, write, record):
    path = write([record])
    first = starwire("cluster", path, "--format=json")
    advice = re.findall(r"--field (?:'[^']*'|\w+=(?!NAME)[\w.]*\w)", first.err)
    assert advice, first.err
    second = starwire("cluster", path, "--format=json", *shlex.split(" ".join(advice)))
    assert (second.status, second.lines[0]["headline"]) == (0, "Bridge shut"), second.err
