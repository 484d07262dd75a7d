"""Topics of Avro, Protobuf and JSON Schema, with Apicurio as the registry."""

import base64
import json
import threading
from datetime import date
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import httpx
import msgspec
import numpy as np
import pytest
from click.testing import CliRunner
from confluent_kafka.serialization import MessageField

from clustering.decoding.bad_records import BadRecord
from consumer.cli.entry import starwire
from consumer.clients.embed_worker import with_vectors
from consumer.input.records import Decoder
from consumer.input.registry import Registry
from deploy.servers import SchemaRegistry, Starwire, wait_until
from tests.service.deployment import Deployment, article, ids, named
from tests.service.registered import FORMATS, avro_schema, avro_writer, writer

SECRET = "open-sesame-4711"


@pytest.fixture(scope="module")
def registry(brokers):
    with SchemaRegistry() as server:
        yield server.url


def reading(registry, **fields):
    decoder = Decoder(fields)
    decoder.read_framed = Registry(registry, {}).read
    return decoder


def dated(number):
    time = f"2026-03-01T10:{number:02}:07.250000Z"
    return article(number, published_at=time, source=f"Zeitung für {number % 3}")


def test_every_format_gives_the_events_that_json_gives(
    brokers, admin, create_topic, redis_server, name, registry
):
    def events(kind):
        topic = create_topic(f"{name}-{kind}")
        write = json.dumps if kind == "json" else writer(kind, registry, topic)
        key = avro_writer(registry, topic, avro_schema("Key", id="string"), MessageField.KEY)
        with Deployment(brokers, admin, redis_server, topic) as one:
            for number in range(40):
                one.send_raw(f"a{number}".encode(), write(dated(number)), timestamp=1)
            one.run_once(decoder=reading(registry))
            one.send_raw(b"a5" if kind == "json" else key({"id": "a5"}), None)
            one.run_once(decoder=reading(registry))
            assert ids(one.check()) == named(range(40)) - {"a5"}
            made = one.events()
            text = msgspec.json.encode(made).decode().replace(topic, "")
            return sorted(map(str, json.loads(text.replace(made[0].cluster_id.split("-")[0], ""))))

    expected = events("json")
    for kind in FORMATS:
        assert events(kind) == expected, kind


def test_a_schema_evolves_and_fields_are_mapped(registry, name):
    decoder = reading(registry, id="no", text="body.plain")
    old = avro_writer(registry, name, avro_schema("Row", no="long", title="string"))
    body = json.loads(avro_schema("Body", plain="string"))
    day = {"type": "int", "logicalType": "date"}
    later = {"no": "long", "title": "string", "body": ["null", body], "published_at": ["null", day]}
    new = avro_writer(registry, name, avro_schema("Row", **later))
    values = [
        new({"no": 2, "title": "B", "body": {"plain": "Fog"}, "published_at": date(2026, 3, 1)}),
        old({"no": 1, "title": "A"}),
    ]
    second, first = (decoder.decode(None, value, None) for value in values)
    assert (first.id, first.title, first.text) == ("1", "A", "")
    assert (second.id, second.text, second.published_at.date()) == ("2", "Fog", date(2026, 3, 1))


@pytest.mark.parametrize("kind", ["avro", "protobuf"])
def test_a_bad_record_says_why(registry, name, kind):
    value = writer(kind, registry, name)(dated(0))
    with pytest.raises(BadRecord, match="pass --schema-registry URL"):
        Decoder().decode(None, value, None)
    with pytest.raises(BadRecord, match="does not fit its"):
        reading(registry).decode(None, value[:20], None)
    with pytest.raises(BadRecord, match="has no schema of this record's id"):
        reading(registry).decode(None, b"\0\x7f" + value[2:], None)


@pytest.mark.parametrize("kind", FORMATS)
def test_embedding_keeps_the_article(registry, name, kind):
    value, decoder = writer(kind, registry, name)(dated(0)), reading(registry)
    [embedded] = with_vectors([value], decoder, lambda _: np.ones((1, 2), np.float32))
    document = Decoder().decode(None, embedded, None)
    assert list(document.vector) == [1, 1]
    assert msgspec.structs.replace(document, vector=None) == decoder.decode(None, value, None)


class _Guard(BaseHTTPRequestHandler):
    """Passes a request on to the registry, if it has the password and the server is `is_open`."""

    def do_GET(self):
        password = base64.b64encode(f"desk:{SECRET}".encode()).decode()
        status, body = 503, b"{}"
        if self.headers["Authorization"] != f"Basic {password}":
            status = 401
        elif self.server.is_open:
            answer = httpx.get(self.server.registry + self.path, trust_env=False)
            status, body = answer.status_code, answer.content
        self.send_response_only(status)
        self.end_headers()
        self.wfile.write(body)


@pytest.fixture
def guard(registry):
    with ThreadingHTTPServer(("127.0.0.1", 0), _Guard) as server:
        server.registry, server.is_open = registry, False
        threading.Thread(target=server.serve_forever, args=(0.02,)).start()
        yield server
        server.shutdown()


def test_a_registry_that_is_down_holds_the_stream_up(deployment, registry, guard):
    write = writer("avro", registry, deployment.stream)
    for number in range(12):
        deployment.send_raw(f"a{number}".encode(), write(dated(number)))
    address = f"127.0.0.1:{guard.server_port}"
    option = f"--schema-registry=http://desk:{SECRET}@{address}"
    with Starwire([*deployment.arguments, option]) as service:

        def blocked_seconds():
            return service.gauge("starwire_blocked_seconds").get(deployment.stream, 0)

        wait_until(lambda: blocked_seconds() > 2, "the stall to show", timeout=120)
        guard.is_open = True
        assert deployment.settle().counts.dead == 0
        wait_until(lambda: blocked_seconds() == 0, "the stall to end")
        log = service.output()
    assert "waiting for the schema registry" in log
    assert SECRET not in log

    credentials = ["-X", f"basic.auth.user.info=desk:{SECRET}"]
    command = ["stream", "rebuild", "--yes", f"--schema-registry=http://{address}", *credentials]
    guard.is_open = False
    refused = CliRunner().invoke(starwire, [*command, *deployment.arguments])
    assert refused.exit_code != 0
    guard.is_open = True
    rebuilt = CliRunner().invoke(starwire, [*command, *deployment.arguments])
    assert rebuilt.exit_code == 0, rebuilt.output
    assert ids(deployment.check()) == named(range(12))
    assert deployment.dead_letters() == []
