"""`POST …/match`, on real Kafka and Redis."""

import httpx
import pytest

from consumer.web.matches import MAX_BYTES
from tests.web.deployment import many, news, running_service


@pytest.fixture
def leading(brokers, admin, redis_server, create_topic, name):
    with running_service(brokers, admin, redis_server, create_topic(name)) as deployment:
        deployment.publish([*many("ferry", range(4)), *many("comet", range(3))])
        yield deployment


def match(deployment, url, **request):
    address = f"{url}/api/streams/{deployment.stream}/match"
    return httpx.post(address, trust_env=False, timeout=60, **request)


def test_the_leader_and_a_standby_give_one_answer_and_keep_nothing(leading):
    def contents():
        keys = set(leading.redis.keys()) - {leading.keys.pulse.encode()}
        return {key: leading.redis.dump(key) for key in keys}

    standby = leading.start(http=("127.0.0.1", 0))
    standby.becomes("standby")
    before = contents()
    with standby.service.listening() as url:
        for address in (leading.url, url):
            [found] = match(leading, address, json=news("ferry", 9)).json()["stories"]
            assert [found["cluster_id"]] == leading.stories_of("ferry0")
            assert match(leading, address, json={"text": "Budget"}).json() == {"stories": []}
            refusal = match(leading, address, json={"text": "Budget", "url": "x" * 5000})
            assert (refusal.status_code, "url is longer" in refusal.text) == (422, True)
    assert contents() == before


@pytest.mark.parametrize(
    ("body", "status"),
    [(b"{", 422), (b"[]", 422), (b"{}", 422), (b"[" * 99_999, 422), (b" " * (MAX_BYTES + 1), 413)],
    ids=["cut", "array", "empty", "deep", "large"],
)
def test_a_bad_body_is_refused(leading, body, status):
    assert match(leading, leading.url, content=body).status_code == status
