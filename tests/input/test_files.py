import gzip
import json
import re
from datetime import UTC, datetime

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from clustering.decoding.bad_records import BadRecord
from clustering.model.documents import Document, Retraction
from consumer.errors import CommandError
from consumer.input.records import Decoder
from consumer.input.sources import read_sources

EXPECTED = [
    Document("1", "Café, closed", 'She said "no"', datetime(2026, 2, 1, tzinfo=UTC)),
    Document("2", "Bridge shut", "Fog", datetime(2026, 2, 13, tzinfo=UTC)),
]
OBJECTS = [
    {"id": "1", "title": "Café, closed", "text": 'She said "no"', "published_at": "2026-02-01"},
    {"id": "2", "title": "Bridge shut", "text": "Fog", "published_at": "2026-02-13"},
]
ONE, TWO = (json.dumps(fields, ensure_ascii=False) for fields in OBJECTS)
LINES = f"{ONE}\n{TWO}\n"
HEADER = "id,title,text,published_at\n"
ROWS = '1,"Café, closed","She said ""no""",2026-02-01\n2,Bridge shut,Fog,2026-02-13\n'
CSV = HEADER + ROWS


def separated(separator):
    return CSV.replace(",", separator).replace(f"Café{separator}", "Café,")


def dated(first, second):
    return CSV.replace("2026-02-01", first).replace("2026-02-13", second)


SAVED = {
    "lines.jsonl": LINES,
    "no-suffix": LINES,
    "windows.jsonl": "\ufeff" + LINES.replace("\n", "\r\n\r\n"),
    "joined.jsonl": f"\ufeff{ONE}\n\ufeff{TWO}",
    "camel.jsonl": LINES.replace("published_at", "publishedAt").replace('"title"', '"Title"'),
    "one-line.json": json.dumps(OBJECTS),
    "indented.json": json.dumps(OBJECTS, indent=2),
    "trailing-comma.json": f"[\n{ONE},\n{TWO},\n]\n",
    "edited.json": f'// Monday\n{{\n "items": [{ONE[:-1]}, }}, {TWO},],\n}}',
    "edited.jsonl": f"```jsonl\n{ONE}\n{TWO[:-1]},}}\n```\n",
    "fenced.csv": f"```csv\n{CSV}```\n",
    "jq.json": "\n".join(json.dumps(fields, indent=2) for fields in OBJECTS),
    "answer.json": json.dumps({"status": "ok", "articles": OBJECTS}),
    "plain.csv": CSV,
    "excel.csv": "\ufeff" + CSV.replace("\n", "\r\n"),
    "old-mac.csv": CSV.replace("\n", "\r"),
    "semicolons.csv": "sep=;\n" + separated(";"),
    "tabs.txt": separated("\t"),
    "capitals.csv": "ID, Title ,TEXT,Published At\n" + ROWS,
    "titled.csv": "Title,My export,,\nMade on Monday,,,\n,,,\n" + CSV,
    "empty-rows.csv": "\n" + CSV.replace("\n", "\n,,,\n\n"),
    "empty-columns.csv": CSV.replace("\n", ",,\n"),
    "joined.csv": HEADER + ROWS.replace("\n2", f"\n{HEADER}2"),
    "data-frame.csv": "," + CSV.replace("\n1,", "\n0,1.0,").replace("\n2,", "\n1,2.0,"),
    "day-first.csv": dated("01/02/2026", "13/02/2026"),
    "month-first.csv": dated("2/1/26", "2/13/26"),
    "year-first.csv": dated("26-02-01", "2026-02-13").replace("26-02-01", "2026.02.01"),
    "digits.csv": dated("202602010000", "2026021300"),
    "day-numbers.csv": dated("46054", "46066"),
}


@pytest.mark.parametrize("name", SAVED)
def test_a_file_reads_the_same_however_it_was_saved(read, name):
    assert read(name, SAVED[name]) == EXPECTED
    assert read(name + ".gz", gzip.compress(SAVED[name].encode())) == EXPECTED


@pytest.mark.parametrize(
    ("name", "content", "problem"),
    [
        ("a.jsonl", f'{ONE}\n\n{{"title": \n{TWO}', "3: invalid JSON"),
        ("first.jsonl", f'{{"title": \n{LINES}', "1: invalid JSON"),
        ("latin.jsonl", LINES.encode() + b'{"title": "caf\xe9"}', "3: the record is not UTF-8"),
        ("junk.jsonl", b"\xff\xfe\n" + LINES.encode(), "1: the record is not UTF-8"),
        ("a.json", f'[\n {ONE},\n {{"title": oops}},\n {TWO}\n]', "3: invalid JSON"),
        ("number.json", f"[\n{ONE},\n5,\n{TWO}]", "3: the record is a number"),
        ("flat.json", f"[{ONE}, 5, {TWO}]", "1 (record 2): the record is a number"),
        ("cut.json", f"[\n{ONE},\n{TWO},\n", "3: the array is never closed"),
        ("wide.csv", CSV + "3,Hello, world,x,2026-01-01\n", "4: the row has 5 cells"),
        ("quote.csv", CSV + '3,"Hello,x,2026-01-01\n', "4: a quote is out of place"),
        ("id.csv", CSV + "1.23E+17,Hello,x,2026-01-01\n", "4: a spreadsheet rounded the id"),
        ("mixed.csv", dated("01/02/2026", "13/02/2026") + "3,a,b,02/14/2026", "4: published_at"),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 12 else "",
)
def test_a_bad_line_is_named_and_spoils_no_other(read, name, content, problem):
    found = read(name, content)
    assert [record for record in found if not isinstance(record, str)] == EXPECTED
    (reported,) = [record for record in found if isinstance(record, str)]
    assert reported.startswith(problem)


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        (dated("01/02/2026", "03/02/2026"), {}, r":2: .* --date-order dmy"),
        ("headline,body\nA,B\n", {}, "--field title=headline.*--field text=body"),
        (CSV, {"fields": {"url": "link"}}, "has no field 'link'"),
    ],
    ids=["dates", "columns", "field"],
)
def test_a_file_that_cannot_be_read_for_certain_stops_the_command(read, content, options, message):
    with pytest.raises(CommandError, match=message):
        read("news.csv", content, **options)


def test_an_array_full_of_faults_is_given_up(read):
    problems = read("a.json", "[\n" + ' {"title": oops},\n' * 50_000 + "]")
    assert len(problems) == 100
    assert problems[-1].endswith("the rest is not read")


def test_a_cut_gzip_file_says_how_far_it_was_read(read):
    *records, problem = read("cut.gz", gzip.compress(LINES.encode() * 5000)[:-100])
    assert len(records) > 5000
    assert problem.startswith(f"{len(records) + 1}: the compressed data is cut short")


def test_a_likely_field_that_is_not_read_earns_a_note(read, capsys):
    read("news.csv", "title,Body,date\nA,B,2026-01-01\n")
    notes = capsys.readouterr().err
    assert "--field text=Body" in notes
    assert "--field published_at=date" in notes


@pytest.mark.parametrize(
    ("record", "hints"),
    [
        ({"title": "A", "wann": "9 Nov 2026"}, ["published_at=wann"]),
        ({"title": "A", "crawl_date": 1, "pubDate": 2}, ["published_at=pubDate"]),
        ({"title": "A", "publication": "Post", "day": "01/02/2026"}, ["published_at=day"]),
        ({"title": "A", "summary": "Short", "body": "The whole of it"}, ["text=body"]),
        ({"title": "A", "meta": {"created": 1}}, ["published_at=meta.created"]),
        ({"title": "A", "inhalt": "Ein Satz " * 9, "ressort": "Land"}, ["text=inhalt"]),
        ({"title": "A", "desk": "Home", "views": 1794204600, "labels": ["a"]}, []),
    ],
)
def test_a_likely_field_is_known_by_its_name_or_its_value(read, capsys, record, hints):
    read("news.jsonl", json.dumps(record))
    assert re.findall(r"--field (\S+)", capsys.readouterr().err) == hints


def test_later_records_may_spell_their_fields_otherwise(read):
    assert read("a.jsonl", f"{ONE}\n{TWO.replace('published_at', 'publishedAt')}") == EXPECTED


@pytest.mark.parametrize("separator", "-/.")
def test_a_year_of_two_digits_needs_an_order(read, separator):
    content = dated("26-02-01".replace("-", separator), "26-02-13".replace("-", separator))
    with pytest.raises(CommandError, match=r"ambiguous.* --date-order ymd"):
        read("a.csv", content)
    assert read("a.csv", content, date_order="ymd") == EXPECTED


def test_dates_that_each_fit_two_orders_may_leave_one(read):
    assert read("a.csv", dated("01/02/2026", "13/02/26")) == EXPECTED


def test_mending_a_comma_leaves_text_alone(read):
    assert read("a.jsonl", '{"id": 1, "title": "é \\",} ,]",}') == [Document("1", 'é ",} ,]')]


def test_a_quote_that_is_never_closed_takes_only_so_much(read):
    *records, problem = read("a.csv", CSV + '3,"' + "A long line of words\n" * 10**6)
    assert (records, problem[:21]) == (EXPECTED, "4: a cell is too long")


def test_a_file_can_retract(read):
    assert read("a.jsonl", LINES + '{"id": 1, "retracted": true}')[2] == Retraction("1")
    assert read("a.csv", "id,title,retracted\n1,,TRUE\n") == [Retraction("1")]


@settings(derandomize=True, database=None, deadline=None, max_examples=300)
@given(
    name=st.sampled_from(sorted(SAVED)),
    edits=st.lists(st.tuples(st.integers(0, 250), st.integers(0, 250), st.binary(max_size=6))),
)
def test_arbitrary_damage_gives_records_or_reasons(tmp_path_factory, name, edits):
    content = bytearray(SAVED[name].encode())
    for start, length, replacement in edits:
        content[start : start + length] = replacement
    path = tmp_path_factory.getbasetemp() / name
    path.write_bytes(content)
    try:
        entries = list(read_sources([str(path)], Decoder()))
    except CommandError as error:
        assert name in str(error)
    else:
        assert all(isinstance(entry.record, Document | BadRecord) for entry in entries)
