"""The data, the timing and the tables that the benchmarks share."""

import gzip
import os
from concurrent.futures import ProcessPoolExecutor
from functools import cache
from itertools import chain
from pathlib import Path
from time import process_time

import msgspec
import numpy as np
from msgspec.structs import replace
from threadpoolctl import threadpool_limits

from clustering.model.documents import Document
from clustering.model.settings import ENGLISH_MODEL
from clustering.text.embedding import Embedder
from deploy.servers.programs import CACHE

REAL = ("reuters21578", "long_articles")
TIMED = (*REAL, "wire/lanka")

_NOON = "2020-01-01T12:00:00Z"


def data(name):
    if not os.environ.get("STARWIRE_DATA"):
        raise SystemExit("Set STARWIRE_DATA to the folder of data sets.")
    return Path(os.environ["STARWIRE_DATA"], name)


def records(name):
    with gzip.open(data(f"{name}.jsonl.gz")) as lines:
        return list(map(msgspec.json.decode, lines))


def articles(name):
    """All at one time, so that decay prunes nothing."""
    return msgspec.convert([one | {"published_at": _NOON} for one in records(name)], list[Document])


@cache
def dated(name):
    with gzip.open(data(f"{name}.jsonl.gz")) as lines:
        return msgspec.json.Decoder(Document).decode_lines(lines.read())


def embedded(name):
    """A file's documents with the vectors of `semantic`, which are kept for the next run."""
    path, documents = CACHE / "embeddings" / f"{Path(name).name}.npy", dated(name)
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        np.save(path, Embedder(ENGLISH_MODEL).embed(documents).astype(np.float16))
    vectors = np.load(path).tolist()
    return [replace(d, vector=vector) for d, vector in zip(documents, vectors, strict=True)]


def labelled(name, keep=lambda record: True):
    """A file's labelled documents, and their labels."""
    kept = [record for record in records(name) if record["labels"] and keep(record)]
    return msgspec.convert(kept, list[Document]), [record["labels"] for record in kept]


def partly_labelled(name):
    """All of a file's documents, and their labels, which may be empty."""
    return dated(name), [record.get("labels", []) for record in records(name)]


@cache
def reuters(collection):
    splits = {"Reu-Te": {False}, "Reu-Tr": {True}, "Reu-To": {False, True}}[collection]
    return labelled("reuters21578", lambda record: (record.get("split") == "train") in splits)


def timed(function, *arguments):
    """The result and the CPU seconds, which other programs disturb less than the clock's."""
    start = process_time()
    return function(*arguments), process_time() - start


def in_parallel(calls):
    """The result of each (function, *arguments), in order, from two processes of one core each."""
    with ProcessPoolExecutor(2, initializer=threadpool_limits, initargs=(1,)) as pool:
        futures = [pool.submit(*call) for call in calls]
        return [future.result() for future in futures]


def table(title, header, rows):
    print(f"\n### {title}\n")
    for row in chain([header, ["---"] * len(header)], rows):
        print("|", " | ".join(map(str, row)), "|", flush=True)
