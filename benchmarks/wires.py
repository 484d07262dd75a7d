"""The real wires, most of whose articles belong to no story."""

import json
import re

from msgspec.structs import replace

from benchmarks.rig import data, dated

TICKER = re.compile(r"<([A-Z0-9.]{1,8})>")


def without_tickers(document):
    return replace(
        document, title=TICKER.sub("", document.title), text=TICKER.sub("", document.text)
    )


def reuters_companies():
    """The whole wire without its tickers, and a label for each report of one company's earnings."""
    documents, companies = (
        dated("reuters21578"),
        json.loads(data("wire/reuters_companies.json").read_text()),
    )
    labels = [[companies[d.id]] if d.id in companies else [] for d in documents]
    return list(map(without_tickers, documents)), labels
