"""Files as databases, sites and data libraries write them."""

import json
from datetime import UTC, datetime
from decimal import Decimal

import pyarrow as pa
import pyarrow.parquet
import pytest

TIME = datetime(2026, 11, 9, 6, 10, tzinfo=UTC)
SITEMAP = """<?xml version="1.0" encoding="UTF-8"?>
<urlset xmlns="http://www.sitemaps.org/schemas/sitemap/0.9"
        xmlns:n="http://www.google.com/schemas/sitemap-news/0.9"
        xmlns:image="http://www.google.com/schemas/sitemap-image/1.1">
<url><loc>https://isles.example/bridge</loc>
  <image:image><image:loc>https://isles.example/a.jpg</image:loc><image:title>A</image:title>
  </image:image>
  <n:news><n:publication><n:name>Isles Wire</n:name><n:language>en</n:language></n:publication>
  <n:publication_date>2026-11-09T07:10:00+01:00</n:publication_date>
  <n:title>Ship &amp; bridge collide</n:title></n:news></url>
</urlset>"""


@pytest.mark.parametrize(
    "date", ["2026-11-09T06:10:00Z", 1794204600000, {"$numberLong": "1794204600000"}]
)
def test_mongodb_export(read, date):
    row = {"id": {"$oid": "65f1"}, "title": "Bridge shut", "published_at": {"$date": date}}
    [document] = read("dump.json", json.dumps(row))
    assert (document.id, document.published_at) == ("65f1", TIME)


def test_a_news_sitemap(read):
    [one] = read("sitemap.xml", SITEMAP)
    assert (one.title, one.published_at) == ("Ship & bridge collide", TIME)
    assert (one.url, one.source, one.lang) == ("https://isles.example/bridge", "Isles Wire", "en")


def test_an_arrow_stream(read):
    table = pa.table({"id": ["a", "b"], "title": ["Bridge shut", "Fog"]})

    def save(path):
        with pa.ipc.new_stream(path, table.schema) as stream:
            stream.write_table(table, max_chunksize=1)

    assert [(one.id, one.title) for one in read("data-00000-of-00001.arrow", save)] == [
        ("a", "Bridge shut"),
        ("b", "Fog"),
    ]


def test_parquet_with_a_decimal_id_and_binary_strings(read):
    ids = pa.array([Decimal(10**30 + 1)], pa.decimal128(38, 0))
    table = pa.table({"id": ids, "title": ["Brücke gesperrt".encode()]})
    [one] = read("news.parquet", lambda path: pyarrow.parquet.write_table(table, path))
    assert (one.id, one.title) == (str(10**30 + 1), "Brücke gesperrt")
