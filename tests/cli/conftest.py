import gc
import json
import os
import signal
import subprocess
import sys
import threading
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from xml.sax.saxutils import escape

import pytest
from confluent_kafka import OFFSET_BEGINNING, Consumer, TopicPartition

from consumer.cli import entry as cli
from consumer.cli.commands.demo import SAMPLE


@dataclass
class Result:
    status: int
    out: str
    err: str

    @property
    def lines(self):
        return [json.loads(line) for line in self.out.split("\n") if line]


@pytest.fixture(autouse=True)
def _no_settings_from_outside(monkeypatch):
    for variable in list(os.environ):
        if variable.startswith("STARWIRE_") and not variable.endswith(("_DATA", "_TEST_BROKERS")):
            monkeypatch.delenv(variable)


@pytest.fixture
def starwire(capfd):
    """Runs a command in this process, which saves loading the engine for each."""

    def run(*arguments):
        handler, thresholds = signal.getsignal(signal.SIGTERM), gc.get_threshold()
        capfd.readouterr()
        status = cli.run([*map(str, arguments)])
        gc.set_threshold(*thresholds)
        signal.signal(signal.SIGTERM, handler)
        return Result(status, *capfd.readouterr())

    return run


class Process:
    """A Python program whose output goes to files, so that it can be read while it runs."""

    def __init__(self, arguments, stem):
        self._out, self._err = Path(f"{stem}.out"), Path(f"{stem}.err")
        with self._out.open("wb") as out, self._err.open("wb") as err:
            command = [sys.executable, *map(str, arguments)]
            self.popen = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=out, stderr=err)

    def so_far(self):
        whole_lines = self._out.read_bytes().rpartition(b"\n")[0].decode()
        return Result(self.popen.poll(), whole_lines, self._err.read_text())

    def result(self, stop=None):
        if stop:
            self.popen.send_signal(stop)
        self.popen.communicate(timeout=240)
        return self.so_far()


@pytest.fixture
def spawn(tmp_path):
    """Starts `starwire`, or another `program`, and ends it with the test."""
    started = []

    def start(*arguments, program=("-m", "consumer")):
        started.append(Process([*program, *arguments], tmp_path / f"process-{len(started)}"))
        return started[-1]

    yield start
    for process in started:
        if process.popen.poll() is None:
            process.result(signal.SIGTERM)


@pytest.fixture
def sample():
    return [json.loads(line) for line in SAMPLE.read_text().splitlines()]


@pytest.fixture
def write(tmp_path):
    """Saves records as JSON lines. A string is a line as it stands."""

    def write(records, name="news.jsonl"):
        lines = (r if isinstance(r, str) else json.dumps(r) for r in records)
        (tmp_path / name).write_text("".join(line + "\n" for line in lines))
        return tmp_path / name

    return write


@pytest.fixture
def read_topic(brokers):
    """The committed records that a topic has now."""

    def read(topic):
        settings = {"group.id": "test", "enable.partition.eof": True, "fetch.wait.max.ms": 10}
        consumer = Consumer({"bootstrap.servers": brokers, "enable.auto.commit": False, **settings})
        unfinished = set(consumer.list_topics(timeout=30).topics[topic].partitions)
        consumer.assign([TopicPartition(topic, number, OFFSET_BEGINNING) for number in unfinished])
        messages = []
        while unfinished:
            message = consumer.poll(30)
            if message.error():
                unfinished.discard(message.partition())
            else:
                messages.append(message)
        consumer.close()
        return messages

    return read


class _FeedHandler(BaseHTTPRequestHandler):
    def do_GET(self):
        site, path = self.server, self.path.partition("?")[0]
        if path == "/silent":
            site.closing.wait()
            return
        body = site.pages.get(path)
        tag = f'"{hash(body)}"'
        status = 404 if body is None else 304 if self.headers["If-None-Match"] == tag else 200
        status, headers = site.answers.get(path, (status, {}))
        site.statuses.append(status)
        self.send_response_only(status)
        for header in headers.items():
            self.send_header(*header)
        self.send_header("ETag", tag)
        self.end_headers()
        if status == 200:
            self.wfile.write(body.encode())

    def log_message(self, *_):
        pass


class FeedSite(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _FeedHandler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.pages, self.statuses, self.closing = {}, [], threading.Event()
        self.answers = {}
        """For a path, the status and the headers to give whatever is asked."""

    def publish(self, articles, path="/rss"):
        names = {"guid": "url", "title": "title", "description": "text", "pubDate": "published_at"}
        items = ""
        for article in articles:
            parts = (f"<{tag}>{escape(article[key])}</{tag}>" for tag, key in names.items())
            items += f"<item>{''.join(parts)}</item>"
        self.pages[path] = f'<rss version="2.0"><channel><title>Post</title>{items}</channel></rss>'
        return self.url + path


@pytest.fixture
def site():
    """A web server on loopback with feeds, which honours ETags. /silent never answers."""
    with FeedSite() as server:
        threading.Thread(target=server.serve_forever, args=(0.02,)).start()
        yield server
        server.closing.set()
        server.shutdown()
