from functools import cache, partial

import httpx
import pytest
from playwright.sync_api import expect, sync_playwright
from prometheus_client import CollectorRegistry
from redis import RedisCluster

from consumer.service.redis_client import connect_redis
from consumer.web import live, pacing
from consumer.web.server import Check, serve
from deploy.servers import Redis, Starwire, find_program
from tests.web.deployment import running_service
from tests.web.stored_stream import PREFIX, StoredStream


@pytest.fixture(scope="package")
def shared_redis():
    with Redis() as server, server.client() as client:
        yield client


@pytest.fixture
def stored(shared_redis):
    shared_redis.flushall()
    return StoredStream(shared_redis)


def port_of(redis):
    is_cluster = isinstance(redis, RedisCluster)
    return redis.get_default_node().port if is_cluster else redis.get_connection_kwargs()["port"]


@pytest.fixture
def serving():
    """`with serving(redis) as url`, for the streams "news" and "sport"."""

    def start(redis, **overrides):
        arguments = {
            "connect": partial(connect_redis, f"redis://127.0.0.1:{port_of(redis)}"),
            "prefix": PREFIX,
            "streams": lambda: ["sport", "news"],
            "health": lambda: Check(True, "turning"),
            "readiness": lambda: Check(True, "serving"),
            "registry": CollectorRegistry(),
            "matcher": lambda *_: pytest.fail("this stream has no engine"),
        }
        return serve("127.0.0.1", 0, redis=redis, **arguments | overrides)

    return start


@pytest.fixture
def url(stored, serving, monkeypatch):
    monkeypatch.setattr(pacing, "FRESH_SECONDS", 0)  # so that a test reads what it has just written
    monkeypatch.setattr(live, "FRESH_SECONDS", 0.05)
    with serving(stored.redis) as url:
        yield url


@pytest.fixture
def api(url):
    base = f"{url}/api/streams/news"
    with httpx.Client(base_url=base, timeout=60, trust_env=False, verify=False) as client:
        yield client


@pytest.fixture
def service(brokers, redis_url, create_topic, name):
    """The real service, reading the topic `name` and writing `name`-updates."""
    arguments = [f"--brokers={brokers}", f"--redis={redis_url}"]
    arguments += [f"--input-topic={create_topic(name, 2)}", f"--output-topic={name}-updates"]
    with Starwire(arguments) as instance:
        yield instance


@pytest.fixture
def deployment(brokers, admin, redis_server, create_topic, name):
    """The real service on a thread, with a way to send it news."""
    with running_service(brokers, admin, redis_server, create_topic(name)) as deployment:
        yield deployment


@pytest.fixture(scope="package")
def launch():
    """Starts a browser when first wanted. Firefox is a stock one, driven by WebDriver BiDi."""
    expect.set_options(timeout=60_000)
    with sync_playwright() as playwright:

        @cache
        def running(name):
            if name == "chromium":
                return playwright.chromium.launch(executable_path=find_program(name))
            return playwright.firefox.launch(
                channel="moz-firefox",
                executable_path=find_program("firefox-esr"),
                firefox_user_prefs={"ui.prefersReducedMotion": 1},
            )

        yield running


@pytest.fixture
def browser(launch, request):
    """Chromium, unless the test is marked `in_both_browsers`."""
    return launch(getattr(request, "param", "chromium"))


@pytest.fixture
def page(browser):
    """The test fails if a script throws, a dialog opens, or the content policy blocks anything."""
    faults = []
    with browser.new_context(locale="en-GB", timezone_id="UTC", reduced_motion="reduce") as context:
        page = context.new_page()
        page.on("pageerror", lambda error: faults.append(error))
        page.on("dialog", lambda dialog: (faults.append(dialog.message), dialog.dismiss()))
        page.on("console", lambda line: "Security Policy" in line.text and faults.append(line.text))
        yield page
    assert not faults
