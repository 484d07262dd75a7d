"""The same articles, saved by pandas, Polars and spreadsheets, are the same documents."""

import csv
import gzip
import io
from datetime import UTC, datetime, timedelta
from zipfile import ZIP_DEFLATED, ZipFile

import msgspec
import openpyxl
import pandas
import polars
import pytest
import xlsxwriter

from clustering.model.documents import Document
from consumer.errors import CommandError
from consumer.input import csv_files

START = datetime(2026, 2, 11, 6, 10, tzinfo=UTC)
TEXTS = ['Crews said "no", twice;\nthe café shut', "", "Fares rise 5 % – “a pity”\tfor many"]  # noqa: RUF001
NAMES = ["id", "title", "text", "published_at", "url", "source"]


def documents(count):
    return [
        Document(
            str(n + 1),
            f"Ferry {n} stays in port",
            TEXTS[n % 3],
            START + timedelta(hours=25 * n),
            f"https://wire.example/{n}" if n % 2 else None,
            "Isles Wire",
        )
        for n in range(count)
    ]


NEWS = documents(4)
COLUMNS = {name: [getattr(one, name) or None for one in NEWS] for name in NAMES}
COLUMNS["id"] = list(map(int, COLUMNS["id"]))
PANDAS, POLARS = pandas.DataFrame(COLUMNS), polars.DataFrame(COLUMNS)
NAIVE = PANDAS.assign(published_at=PANDAS.published_at.dt.tz_localize(None))
TOKYO = PANDAS.assign(published_at=PANDAS.published_at.dt.tz_convert("Asia/Tokyo").dt.as_unit("ns"))
WRITERS = {
    "pandas.json": PANDAS.to_json,
    **{
        f"{orient}.json": lambda path, orient=orient: PANDAS.to_json(path, orient=orient)
        for orient in ("records", "index", "split", "table")
    },
    "pandas.jsonl": lambda path: PANDAS.to_json(path, orient="records", lines=True),
    **{f"pandas.csv{end}": TOKYO.to_csv for end in ("", ".gz", ".bz2", ".xz", ".zip")},
    "pandas.parquet": TOKYO.to_parquet,
    "indexed.parquet": NAIVE.set_index("id").astype({"source": "category"}).to_parquet,
    "parquet.gz": lambda path: path.write_bytes(gzip.compress(PANDAS.to_parquet())),
    "pandas.feather": PANDAS.to_feather,
    "pandas.xlsx": NAIVE.to_excel,
    "polars.csv": POLARS.write_csv,
    "polars.json": POLARS.write_json,
    "polars.ndjson": POLARS.write_ndjson,
    "polars.parquet": POLARS.write_parquet,
    "polars.arrow": POLARS.with_columns(polars.col("source").cast(polars.Categorical)).write_ipc,
    "polars.xlsx": POLARS.with_columns(
        polars.col("published_at").dt.replace_time_zone(None)
    ).write_excel,
}


@pytest.mark.filterwarnings("ignore:The default 'epoch' date format")
@pytest.mark.parametrize("name", WRITERS)
def test_a_data_frame(read, name):
    assert read(name, WRITERS[name]) == NEWS


def test_an_index_of_ids(read):
    frame = pandas.DataFrame({"title": ["Owl", "Hawk"]}, index=["a1", "b2"])
    assert read("a.json", frame.to_json()) == [Document("a1", "Owl"), Document("b2", "Hawk")]


def saved(news, separator=",", dates="%Y-%m-%d %H:%M", **dialect):
    rows = [
        [
            format(v, dates) if isinstance(v, datetime) else v
            for v in msgspec.structs.astuple(one)[:6]
        ]
        for one in news
    ]
    csv.writer(text := io.StringIO(), delimiter=separator, **dialect).writerows([NAMES, *rows])
    return text.getvalue()


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "cp1252", "utf-16"])
@pytest.mark.parametrize(
    "dialect",
    [
        {"dates": "%m/%d/%Y %I:%M %p"},
        {"dates": "%d/%m/%Y %H:%M", "quoting": csv.QUOTE_ALL},
        {"dates": "%d.%m.%Y %H:%M", "separator": ";"},
        {"dates": "%Y/%m/%d %H:%M:%S", "separator": "\t", "lineterminator": "\n"},
    ],
    ids=["us", "uk", "german", "tabs"],
)
def test_a_spreadsheet(read, dialect, encoding):
    assert read("news.txt", saved(NEWS, **dialect).encode(encoding)) == NEWS


@pytest.mark.parametrize(
    ("encoding", "title"),
    [
        ("cp1252", "El niño de la señora Muñoz ganó la regata"),
        ("cp1250", "Prom utknął na mieliźnie a pasażerowie są cali"),
        ("cp1251", "Паром сел на мель возле гавани"),
        ("cp932", "フェリーが港の入り口で座礁した"),
        ("utf-16", "上海渡轮搁浅"),
    ],
)
def test_an_encoding_shows_wherever_its_first_letter_is(read, encoding, title):
    content = "id,title\r\n" + "0,Plain words\r\n" * 100_000 + f"1,{title}\r\n"
    assert read("news.csv", content.encode(encoding))[-1] == Document("1", title)


def test_json_and_feeds_as_powershell_saves_them(read):
    assert read("a.jsonl", '{"id": 1, "title": "Café"}\r\n'.encode("utf-16"))[0].title == "Café"
    feed = '<?xml version="1.0" encoding="utf-8"?><rss><item><title>Café</title></item></rss>'
    assert [record.title for record in read("a.xml", feed.encode("utf-16"))] == ["Café"]


@pytest.mark.parametrize(
    ("row", "problem"),
    [
        ("", None),
        (",,,,,\r\n\r\n\ufeff" + ",".join(NAMES) + "\r\n", None),
        ("x,Owl,,someday,,\r\n", "published_at 'someday' is not a date"),
        ('x,"The "Owl" inn",,,,\r\n', "a quote is out of place"),
        ("x,Owl\r\n", "the row has 2 cells"),
    ],
)
def test_a_large_csv_file_is_read_as_a_small_one_is(read, monkeypatch, row, problem):
    news, calls, arrow = documents(50_000), [], csv_files._arrow_columns
    monkeypatch.setattr(csv_files, "_arrow_columns", lambda *a: calls.append(1) or arrow(*a))
    before, after = saved(news[:40_000]), saved(news[40_000:]).partition("\n")[2]
    found = read("news.csv", before + row + after)
    assert calls
    if problem:
        assert found.pop(40_000).startswith(f"{before.count(chr(10)) + 1}: {problem}")
    assert found == news


def test_every_sheet_of_articles_is_read_and_no_other(read):
    book = openpyxl.Workbook()
    book.active.append(["Title", "Notes on this export"])
    book.active.append(["Made", "on Monday"])
    for id_, title in enumerate(["Owl", 1984]):
        sheet = book.create_sheet()
        for row in (["Sightings"], [], [None, "ID", "Title"], [None, id_, title]):
            sheet.append(row)
    assert read("a.xlsx", book.save) == [Document("0", "Owl"), Document("1", "1984")]


def zipped(name, content):
    with ZipFile(file := io.BytesIO(), "w", ZIP_DEFLATED) as archive:
        archive.writestr(name, content)
    return file.getvalue()


def one_string_in_every_row(path):
    with xlsxwriter.Workbook(path) as book:
        book.add_worksheet().write_column(0, 0, ["title", *["x" * 30_000] * 5000])


@pytest.mark.parametrize(
    "content",
    [
        lambda path: path.write_bytes(gzip.compress(b"\n" * 10**6) * 2000),
        lambda path: path.write_bytes(gzip.compress(b"[" + b'{"a":1},' * 10**6) * 2000),
        lambda path: path.write_bytes(zipped("a.csv", b"title\n" * 10**7)),
        lambda path: path.write_bytes(zipped("[Content_Types].xml", b" " * 10**8)),
        one_string_in_every_row,
        polars.DataFrame({"title": ["x" * 10**6]})[[0] * 200]
        .cast(polars.Categorical)
        .write_parquet,
    ],
    ids=["lines", "array", "zip", "xml", "workbook", "parquet"],
)
def test_a_file_that_expands_hugely_is_refused(read, content):
    with pytest.raises(CommandError, match="expands to over 300 times"):
        read("news", content)


def test_a_huge_line_ends_the_reading_and_keeps_what_came_before(read):
    content = gzip.compress(b'{"id": 1, "title": "Owl"}\n{"title": "')
    owl, problem = read("a.jsonl.gz", content + gzip.compress(b"x" * 10**7) * 300)
    assert owl == Document("1", "Owl")
    assert problem.startswith("2: a line is too long")


@pytest.mark.parametrize(
    "name", ["pandas.parquet", "pandas.feather", "pandas.xlsx", "pandas.csv.zip"]
)
def test_damage_to_a_binary_file_gives_records_or_reasons(read, tmp_path, name):
    WRITERS[name](tmp_path / name)
    whole, refusals = (tmp_path / name).read_bytes(), 0
    for start in range(8, len(whole), len(whole) // 40):
        try:
            read(name, whole[:start] + b"\xff\x7f" + whole[start + 2 :])
        except CommandError as error:
            refusals += name in str(error)
    assert refusals
