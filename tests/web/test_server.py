import json
import re
from pathlib import Path

import httpx
import jsonschema
import pytest
from prometheus_client import CollectorRegistry, Counter
from redis import RedisCluster

from clustering.model.edits import Edit
from clustering.model.rows import EditRow, ProgressRow, Rows
from consumer.web.server import Check
from deploy.servers import Redis
from tests.web.stored_stream import NOON, StoredStream, story

MANUAL = Path(__file__).parents[2] / "docs" / "http.md"


def get(url):
    return httpx.get(url, timeout=60, trust_env=False, verify=False)


def test_probes_and_metrics_report_what_they_are_given(stored, serving):
    registry = CollectorRegistry()
    Counter("batches", "Batches.", registry=registry).inc(3)
    restoring = Check(False, "restoring")
    with serving(stored.redis, registry=registry, readiness=lambda: restoring) as url:
        health, readiness = get(f"{url}/healthz"), get(f"{url}/readyz")
        assert "batches_total 3.0" in get(f"{url}/metrics").text
    assert (health.status_code, health.text) == (200, "turning\n")
    assert (readiness.status_code, readiness.text) == (503, "restoring\n")


def test_without_redis_queries_are_refused_and_probes_answer(serving):
    with Redis(password="hush-hush") as server, serving(server.client()) as url:
        server.kill()
        refusal = get(f"{url}/api/streams/news/stories")
        assert get(f"{url}/healthz").status_code == 200
        server.start()
        assert get(f"{url}/api/streams/news").json()["batch"] == 0
    assert (refusal.status_code, refusal.json()) == (503, {"detail": "Redis is not answering."})
    assert refusal.headers["retry-after"]


@pytest.mark.parametrize(
    ("path", "status", "cause"),
    [
        ("/weather/stories", 404, "no stream named weather"),
        ("/news/stories/h-9", 404, "no such story"),
        ("/news/documents/nothing", 404, "no such document"),
        ("/news/stories?order=best", 422, "order: "),
        ("/news/stories?limit=0", 422, "limit: "),
        ("/news/search", 422, "q: "),
        ("/news/search?q=" + "a" * 1001, 422, "longer than 1,000 characters"),
        ("/news/stories/h-1/articles?cursor=!", 422, "cursor: "),
        ("/sport/snapshot", 503, "nothing of this stream"),
    ],
)
def test_a_refusal_names_its_cause(stored, url, path, status, cause):
    stored.write(*story("h-1"))
    response = get(f"{url}/api/streams{path}")
    assert response.status_code == status
    assert cause in response.json()["detail"]


def test_streams_are_kept_apart(stored, url):
    stored.write(*story("h-1"))
    assert get(f"{url}/api/streams").json() == {"streams": ["news", "sport"]}
    assert get(f"{url}/api/streams/sport/stories").json()["stories"] == []


def test_every_answer_fits_its_schema_on_redis_cluster(serving):
    with Redis(cluster=True) as server, RedisCluster.from_url(server.url) as redis:
        stored = StoredStream(redis)
        stored.write(*story("h-1", "ab", headline="Bridge shut", storyline="h-s1"))
        stored.write(*story("h-2", storyline="h-s1"))
        edit = EditRow(Edit("h-1/0", "apart", ("a", "b")), (2, 0))
        stored.commit(Rows(ProgressRow(2, NOON), edits={"h-1/0": edit}))
        with serving(redis) as url:
            spec = get(f"{url}/openapi.json").json()
            checked = 0
            for path, item in spec["paths"].items():
                if path.endswith("/match"):
                    continue
                assert list(item) == ["get"] or "/edits" in path
                content = item["get"]["responses"]["200"]["content"]
                if schema := content.get("application/json", {}).get("schema"):
                    address = path.format(
                        stream="news", cluster_id="h-1", storyline_id="h-s1", id="h-1/0"
                    )
                    takes_q = any(one["name"] == "q" for one in item["get"].get("parameters", []))
                    query = "q=bridge" * takes_q
                    if path.endswith("/division"):
                        is_of_story = "cluster_id" in path
                        query = (
                            "first=h-1/0&second=h-1/1" if is_of_story else "first=h-1&second=h-2"
                        )
                    answer = get(f"{url}{address}?{query}").raise_for_status().json()
                    jsonschema.validate(answer, {**schema, "components": spec["components"]})
                    checked += 1
    assert checked == 16
    names = re.findall(r'"#/components/schemas/(\w+)"', json.dumps(spec))
    assert set(names) <= set(spec["components"]["schemas"])


def test_the_manual_has_every_route_and_its_examples_work(stored, url):
    stored.write(*story("k3f9-1", "ab"))
    manual = MANUAL.read_text()
    for path in get(f"{url}/openapi.json").json()["paths"]:
        assert f"`{path.replace('/api/streams/{stream}/', '…/')}`" in manual
    examples = re.findall(r"^curl .*localhost:9464([^' \n]+)", manual, re.MULTILINE)
    assert examples
    for path in examples:
        with httpx.stream("GET", url + path, trust_env=False, verify=False) as response:
            assert response.status_code == 200, path
