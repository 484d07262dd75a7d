"""The story page in a real browser."""

import json
import re

from confluent_kafka import Producer
from msgspec.structs import replace
from playwright.sync_api import expect

from deploy.servers import Redis
from tests.web.deployment import in_both_browsers
from tests.web.stored_stream import MINUTE, StoredStream, article, cluster, story

MARKUP = "<script>alert(1)</script><img src=x onerror=alert(2)>"

SHIP = "cargo ship Marigold aground reef tugs salvage hull captain crew"
SPILL = "oil slick beaches seabirds volunteers cleanup pollution booms fishermen coast"


def test_a_story_appears_grows_and_merges_without_a_reload(page, service, brokers, name):
    producer = Producer({"bootstrap.servers": brokers})

    def send(id, title, text):
        producer.produce(name, json.dumps({"id": id, "title": title, "text": text}), id)
        producer.flush()

    def report(id, *subjects):
        """It has words of its own, or it would be a reprint. A roundup would not mix subjects."""
        mixed = [word for words in zip(*map(str.split, subjects), strict=True) for word in words]
        own = [f"{id}{letter}" for letter in "wxyz"]
        title = " and ".join(" ".join(one.split()[:2]) for one in subjects)
        send(id, title, " ".join(mixed + own))

    page.goto(service.url)
    page.evaluate("window.neverReloaded = true")
    rows = page.locator("#stories li")
    ship, spill = rows.filter(has_text="cargo ship"), rows.filter(has_text="oil slick")
    expect(page.locator("#empty")).to_contain_text("Waiting for the first article")

    report("ship0", SHIP)
    expect(ship.locator(".size")).to_have_text("1", timeout=240_000)  # kernels may be compiling
    for n in (1, 2):
        report(f"ship{n}", SHIP)
    expect(ship.locator(".size")).to_have_text("3")

    for n in range(2):
        report(f"spill{n}", SPILL)
    expect(spill.locator(".size")).to_have_text("2")
    spill.click()
    expect(page.locator("#story .article")).to_have_count(2)

    page.mouse.move(0, 0)  # The list holds still under the pointer.
    for n in range(4):
        report(f"both{n}", SHIP, SPILL)
    expect(rows.locator(".size")).to_have_text(["9"])
    expect(page.locator("#story .notice")).to_contain_text("has merged into this one")
    expect(page.locator("#story .article")).to_have_count(9)
    assert rows.get_attribute("data-story") in page.url

    send("hostile", "Bug lets <script>alert(1)</script> run", "A browser flaw.")
    expect(rows.locator("h2").last).to_have_text("Bug lets <script>alert(1)</script> run")
    expect(page.locator("body script")).to_have_count(0)
    assert page.evaluate("window.neverReloaded")


@in_both_browsers
def test_article_text_stays_text_and_only_web_addresses_are_links(page, stored, url):
    urls = ["javascript:alert(3)", " JaVaScRiPt:alert(4)", "data:text/html,x", "//other.example/"]
    urls += ["file:///news", "https://paper.example/1", "HTTP://paper.example/2"]
    extra = json.dumps({MARKUP: urls[0], "nested": {"onclick": MARKUP}}).encode()
    articles = [
        article(
            f"{MARKUP}{n}",
            "h-1",
            age=n,
            title=MARKUP,
            source=f"{MARKUP}{n}",
            url=address,
            extra=extra,
        )
        for n, address in enumerate(urls)
    ]
    stored.write(
        cluster("h-1", articles, headline=MARKUP, keywords=[MARKUP], names=[MARKUP]), *articles
    )
    hosts = set()
    page.on("request", lambda request: hosts.add(request.url.split("/")[2]))
    page.goto(url)
    expect(page.locator("#story h4")).to_have_text([MARKUP] * len(urls))
    expect(page.locator("#stories h2, #story h2, .chips a")).to_have_text([MARKUP] * 4)
    links = page.locator(".timeline a").evaluate_all("links => links.map((link) => link.href)")
    assert links == ["https://paper.example/1", "http://paper.example/2"]
    page.fill("#search", f"{MARKUP} absent")
    expect(page.locator("#empty")).to_contain_text(MARKUP)
    expect(page.locator("main script, main img")).to_have_count(0)
    assert hosts == {url.removeprefix("http://")}


def test_a_story_shows_its_timeline_reprints_and_overlaps(page, stored, url):
    main, other = story("main", "ab" * 60, age=MINUTE), story("other", "c", headline="Elsewhere")
    copies = [article(f"copy{n}", "main", source=f"s{n}", reprint_of="main/119") for n in range(3)]
    digest = article("digest", "other", "main", title="Morning digest")
    stored.write(
        cluster("main", [*main[1:], *copies, digest]),
        cluster("other", [other[1], digest], headline="Elsewhere"),
        *(*main[1:], *copies, other[1], digest),
    )
    page.goto(url)
    expect(page.locator("#story .article")).to_have_count(97)
    page.get_by_text("Show earlier articles").click()
    expect(page.locator("#story .article")).to_have_count(121)

    expect(page.locator(".reprints li").first).to_be_hidden()
    page.get_by_text("3 reprints").click()
    expect(page.locator(".reprints li:visible")).to_have_count(3)
    entry = page.locator(".article", has_text="Morning digest")
    expect(entry).to_contain_text("Mainly in another story")
    entry.get_by_text("Why here?").click()
    expect(entry).to_contain_text("It has left the window")

    page.locator(".overlaps a").click()
    expect(page.locator("#story h2")).to_have_text("Elsewhere")
    page.go_back()
    expect(page.locator("#story h2")).to_have_text("Story main")


@in_both_browsers
def test_the_keyboard_orders_searches_and_opens(page, stored, url):
    stored.write(*story("h-1", "abc", headline="Broad"), *story("h-2", "aaaa", headline="Large"))
    headlines = page.locator("#stories h2")
    page.goto(url)
    expect(headlines).to_have_text(["Broad", "Large"])
    page.keyboard.press("2")
    expect(headlines).to_have_text(["Large", "Broad"])
    page.keyboard.press("j")
    expect(page.locator("#story h2")).to_have_text("Broad")
    page.keyboard.type("/larg")
    expect(headlines).to_have_text(["Large"])
    page.keyboard.press("Escape")
    expect(headlines).to_have_count(2)


@in_both_browsers
def test_a_phone_shows_one_pane_at_a_time_and_never_scrolls_sideways(page, stored, url):
    stored.write(*story("h-1", ["s" * 200, "t"], headline="Long" * 100, keywords=["key" * 50]))
    fits = """[document.documentElement, ...document.querySelectorAll("main > *")]
        .every((box) => box.scrollWidth <= box.clientWidth)"""
    page.set_viewport_size({"width": 320, "height": 700})
    page.goto(url)
    expect(page.locator("#stories li")).to_be_visible()
    assert page.evaluate(fits)
    page.locator("#stories li").click()
    expect(page.locator("#story .article")).to_have_count(2)
    expect(page.locator("#board")).to_be_hidden()
    assert page.evaluate(fits)
    page.get_by_text("All stories").click()
    expect(page.locator("#board")).to_be_visible()


def test_the_page_says_when_redis_is_away_and_then_recovers(page, serving):
    with Redis() as server, server.client() as redis, serving(redis) as url:
        stored, rows = StoredStream(redis), story("h-1", "ab")
        stored.write(*rows)
        page.goto(url)
        expect(page.locator("#stories h2")).to_have_text("Story h-1")
        server.stop()
        expect(page.get_by_role("alert")).to_have_text(re.compile("Redis.*out of date"))
        server.start()
        stored.write(replace(rows[0], headline="Back again", version=2))
        expect(page.locator("#stories h2")).to_have_text("Back again")
        expect(page.locator("#status")).to_have_text("Live")
        expect(page.locator("#alert")).to_be_hidden()


def test_the_api_reference_is_drawn_from_openapi(page, url):
    page.goto(f"{url}/docs")
    expect(page.locator(".path", has_text="/snapshot")).to_be_visible()
    expect(page.locator("#Summary")).to_contain_text("breadth")
