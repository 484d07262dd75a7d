"""The service's rate on the same articles as JSON, Avro, Protobuf and JSON Schema."""

import time

import msgspec

from benchmarks.rig import dated, table
from benchmarks.service_rig import brokers, rig
from deploy.servers import SchemaRegistry
from tests.service.registered import FORMATS, writer


def rate(address, registry, kind, articles):
    with rig(address) as stream, stream.running(f"--schema-registry={registry}"):
        write = msgspec.json.encode if kind == "json" else writer(kind, registry, stream.topic)
        values = [(write(article), article["id"]) for article in articles]
        stream.service.pause()
        stream.send_values(values)
        stream.service.resume()
        started = time.perf_counter()
        stream.settle()
        return len(values) / (time.perf_counter() - started)


def main():
    fields = "id", "title", "text", "source", "url", "published_at"
    articles = [
        {name: value for name, value in msgspec.to_builtins(one).items() if name in fields}
        for one in dated("wire/rss_2026")
    ]
    with brokers() as address, SchemaRegistry() as registry:
        rate(address, registry.url, "json", articles)  # The broker's compiler.
        rates = {kind: rate(address, registry.url, kind, articles) for kind in ("json", *FORMATS)}
    rows = [(kind, f"{one:,.0f}", f"{one / rates['json']:.2f}") for kind, one in rates.items()]
    table("rss_2026 through the service", ["Format", "Articles a second", "Against JSON"], rows)


if __name__ == "__main__":
    main()
