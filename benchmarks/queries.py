"""HTTP queries as a stream grows, and its rate while they never let up."""

import statistics
import threading
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import cycle, islice
from urllib.parse import quote

import httpx

from benchmarks.service_rig import Rig, brokers, rig
from benchmarks.streams import news_stream
from clustering.model.documents import Document

SMALL, LARGE = 2000, 100_000
BACKLOG = 15_000
REPEATS = 7
CLIENTS = 8
TURNS = (0, CLIENTS, CLIENTS, 0, CLIENTS, 0, 0, CLIENTS)  # even-handed as the state grows


def url_of(stream: Rig) -> str:
    return f"{stream.service.url}/api/streams/{stream.topic}"


def client(url: str) -> httpx.Client:
    return httpx.Client(base_url=url, timeout=120, trust_env=False, verify=False)


def queries(url: str) -> dict[str, str]:
    with client(url) as api:
        largest = api.get("/stories?order=size&limit=1").json()["stories"][0]
    story = f"/stories/{largest['cluster_id']}"
    return {
        "Top 30 by breadth": "/stories?limit=30",
        "Top 30 by size": "/stories?limit=30&order=size",
        "Top 30 by recency": "/stories?limit=30&order=recency",
        "The largest story": story,
        "100 of its articles": f"{story}/articles?limit=100",
        "Why its lead is in it": f"/documents/{quote(largest['lead'], safe='')}",
        "Search for its keyword": f"/search?q={quote(largest['keywords'][0])}",
        "Search for an absent word": "/search?q=nowheretobefound",
        "Snapshot": "/snapshot",
    }


def milliseconds(url: str) -> dict[str, float]:
    paths = queries(url)
    times: dict[str, list[float]] = {name: [] for name in paths}
    with client(url) as api:
        for _ in range(REPEATS):
            time.sleep(0.6)  # longer than an answer is shared
            for name, path in paths.items():
                times[name].append(api.get(path).raise_for_status().elapsed.total_seconds())
    return {name: 1000 * statistics.median(seconds) for name, seconds in times.items()}


def drain_under(stream: Rig, backlog: list[Document], clients: int) -> tuple[float, float]:
    """Documents and queries a second, while each client asks again as soon as it is answered."""
    done, url = threading.Event(), url_of(stream)
    paths = [path for name, path in queries(url).items() if name != "Snapshot"]

    def ask(turns: Iterator[str]) -> int:
        answered = 0
        with client(url) as api:
            while not done.is_set():
                api.get(next(turns), follow_redirects=True).raise_for_status()
                answered += 1
        return answered

    stream.pile_up(backlog)
    with ThreadPoolExecutor(CLIENTS) as pool:
        start = time.monotonic()
        askers = [pool.submit(ask, islice(cycle(paths), n, None)) for n in range(clients)]
        try:
            stream.settle()
        finally:
            done.set()
        seconds = time.monotonic() - start
    return BACKLOG / seconds, sum(asker.result() for asker in askers) / seconds


def snapshot_under_backlog(stream: Rig, backlog: list[Document]) -> tuple[float, float]:
    """Seconds for a snapshot under the backlog, and for as many bytes once that has cleared."""

    def taken() -> tuple[float, int]:
        with client(url_of(stream)) as api:
            response = api.get("/snapshot").raise_for_status()
        return response.elapsed.total_seconds(), len(response.content)

    stream.pile_up(backlog)
    busy, size = taken()
    stream.settle()
    idle, later_size = taken()
    return busy, idle * size / later_size


def main() -> None:
    documents = news_stream(LARGE + (len(TURNS) + 4) * BACKLOG, seed=1, per_day=50_000)
    runs: dict[int, list[tuple[float, float]]] = {0: [], CLIENTS: []}
    with brokers() as address, rig(address) as stream, stream.running():
        stream.rate(islice(documents, SMALL))
        few = milliseconds(url_of(stream))
        stream.rate(islice(documents, LARGE - SMALL))
        many = milliseconds(url_of(stream))
        busy, idle = snapshot_under_backlog(stream, list(islice(documents, 4 * BACKLOG)))
        for clients in TURNS:
            runs[clients].append(drain_under(stream, list(islice(documents, BACKLOG)), clients))
    print(f"| Query | {SMALL:,} live, ms | {LARGE:,} live, ms | Ratio |\n|---|--:|--:|--:|")
    for name in few:
        print(f"| {name} | {few[name]:.1f} | {many[name]:.1f} | {many[name] / few[name]:.1f} |")
    print(f"\nA snapshot takes {busy:.1f} s under a backlog, and {idle:.1f} s when idle.")
    print("\n| Clients asking without pause | Queries/s | Documents/s | Against none |")
    print("|--:|--:|--:|--:|")
    alone = statistics.mean(rate for rate, _ in runs[0])
    for clients, rates in runs.items():
        rate, asked = map(statistics.mean, zip(*rates, strict=True))
        print(f"| {clients} | {asked:.0f} | {rate:,.0f} | {rate / alone:.2f} |")


if __name__ == "__main__":
    main()
