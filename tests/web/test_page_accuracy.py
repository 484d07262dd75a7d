"""What the page says is true, through real Kafka and Redis and a real browser."""

import re
from datetime import datetime, timedelta

from confluent_kafka.admin import AdminClient, NewTopic
from playwright.sync_api import expect

from deploy.servers import Kafka
from tests.service.test_editing import put
from tests.web.deployment import in_both_browsers, many, news, running_service


def figure(page):
    return page.locator(".statistics b").first


def show_all(page, total):
    more = page.get_by_text("Show earlier articles")
    for shown in range(100, total, 100):
        expect(page.locator("#story .article")).to_have_count(shown)
        more.click()
    expect(page.locator("#story .article")).to_have_count(total)
    expect(more).to_be_hidden()


def ask_why(page, title):
    entry = page.locator(".article", has=page.locator("h4", has_text=title))
    entry.get_by_text("Why here?").click()
    return entry.locator(".why")


@in_both_browsers
def test_a_large_story_is_counted_whole_and_links_both_ways(page, deployment):
    digest = news("digest", 9, text=f"{news('ferry', 900)['text']}. {news('comet', 900)['text']}.")
    early = many("ferry", range(250), source="Isles Wire")
    deployment.publish([*early, *many("comet", range(6))], [digest], many("ferry", range(250, 499)))
    assert len(deployment.stories_of("digest9")) == 2
    page.goto(deployment.address_of("ferry0"))
    expect(figure(page)).to_have_text("500")
    expect(page.locator(".coverage li").first).to_have_text("Isles Wire250")
    for size in ("7", "500"):
        expect(page.locator(".overlaps a")).to_contain_text("1 article shared")
        page.locator(".overlaps a").click()
        expect(figure(page)).to_have_text(size)


def test_a_story_accounts_for_what_it_absorbed_and_what_it_has_forgotten(page, deployment):
    digest = news("digest", 9, text=f"{news('spill', 900)['text']}. {news('comet', 900)['text']}.")
    deployment.publish(
        [*many("spill", range(4)), *many("comet", range(6)), *many("ship", range(8))]
    )
    deployment.publish([digest], [*many("spill", [10, 11], 3), *many("ship", [10, 11, 12], 3)])
    for day in (6, 7.1):
        deployment.pass_time(day)
    spill = deployment.address_of("spill0")
    deployment.publish(many("ship", range(20, 228), 3))
    put(deployment, "one", {"action": "together", "documents": ["spill10", "ship10"]})
    assert deployment.stories_of("spill0") == deployment.stories_of("ship0")

    page.goto(spill)
    expect(page.locator(".notice")).to_contain_text("has merged into this one")
    expect(figure(page)).to_have_text("226")
    expect(page.locator(".caveat")).to_contain_text("includes 5 older articles")
    show_all(page, 226)
    expect(ask_why(page, news("spill", 3)["title"])).to_contain_text(
        re.compile("left the window.*in common")
    )
    for size in ("7", "226"):
        page.locator(".overlaps a").click()
        expect(figure(page)).to_have_text(size)

    for day in range(9, 40, 3):
        deployment.publish(many("ship", range(100 * day, 100 * day + 10), day))
    expect(page.locator(".caveat")).to_have_text(re.compile("^8 more articles are past"))
    story = deployment.get(f"/stories/{deployment.stories_of('ship20')[0]}")
    expect(figure(page)).to_have_text(str(story["size"] - 8))


@in_both_browsers
def test_why_here_is_true_and_stays_true(page, deployment):
    lone = news("comet", 0)
    deployment.publish(
        [*many("ferry", range(220)), lone], [lone | {"id": "copy", "source": "Echo"}]
    )
    page.goto(deployment.address_of("comet0"))
    why = ask_why(page, lone["title"])
    expect(why).to_contain_text("the story has copies of it")
    deployment.retract("copy")
    expect(why).to_have_text("It is the only article in this story.")

    page.goto(deployment.address_of("ferry219"))
    why, [membership] = (
        ask_why(page, news("ferry", 219)["title"]),
        deployment.get("/documents/ferry219")["stories"],
    )
    link = membership["links"][0]
    expect(why).to_contain_text(link["title"])
    words = why.locator("p:last-child b").inner_text().split(", ")
    theirs = [news("ferry", int(one["id"].removeprefix("ferry"))) for one in membership["links"]]
    assert set(words) <= set(" ".join(f"{one['title']} {one['text']}" for one in theirs).split())
    deployment.retract(link["id"])
    expect(page.locator("#story")).not_to_contain_text(link["title"])
    expect(why).to_contain_text("It is most like")


def test_an_emptied_story_and_a_revised_article_are_explained(page, deployment):
    deployment.publish([*many("ferry", range(3)), news("comet", 0)])
    page.goto(deployment.address_of("comet0"))
    expect(figure(page)).to_have_text("1")
    deployment.retract("comet0")
    expect(page.locator("#story")).to_contain_text(re.compile("no articles left.*retracted"))
    expect(page.locator("main")).not_to_contain_text("comet")

    deployment.pass_time(9)
    page.goto(deployment.address_of("ferry0"))
    expect(page.locator(".story-status")).to_contain_text("Closed")
    deployment.publish([news("ferry", 1, title="Ferry strike called off")])
    expect(page.locator("#story")).to_contain_text("Ferry strike called off")
    expect(page.locator("main")).not_to_contain_text(news("ferry", 1)["title"])
    page.reload()
    page.locator("#story").get_by_text("Ferry strike called off").click()
    expect(page.locator("#story h4")).to_have_text(["Ferry strike called off"])


def test_reprints_are_folded_once_across_pages(page, deployment):
    original = news("ferry", 0, title="Ferry crews walk out over pay at the harbour")
    copies = [
        news(
            "ferry",
            n,
            text=original["text"],
            id=f"copy{n}",
            title=original["title"] + "!" * (n // 50),
        )
        for n in range(5, 230, 50)
    ]
    deployment.publish([original], [*many("ferry", range(1, 230)), *copies])
    page.goto(deployment.address_of("ferry0"))
    expect(page.locator(".reprints summary")).to_have_text(["2 reprints so far"])
    for summary in ("4 reprints so far", "5 reprints"):
        page.get_by_text("Show earlier articles").click()
        expect(page.locator(".reprints summary")).to_have_text([summary])
    expect(page.locator("#story .article")).to_have_count(230)
    page.locator(".reprints summary").click()
    titles = page.locator(".reprints li:visible > bdi:first-of-type")
    expect(titles).to_have_text([copy["title"] for copy in reversed(copies)])


def test_an_undated_article_is_shown_so_with_the_users_own_fields(page, deployment):
    deployment.publish([news("ferry", 0, published_at=None, extra={"section": "Harbour"})])
    page.goto(deployment.url)
    expect(page.locator(".day")).to_have_text("Undated")
    expect(page.locator(".article time")).to_have_count(0)
    expect(page.locator(".extra dd")).to_have_text("Harbour")


def test_the_page_says_when_kafka_has_stopped(page, redis_server):
    with Kafka() as kafka:
        admin = AdminClient({"bootstrap.servers": kafka.brokers})
        admin.create_topics([NewTopic("news", 1, 1)])["news"].result()
        with running_service(kafka.brokers, admin, redis_server, "news") as deployment:
            deployment.publish(many("ferry", range(3)))
            page.goto(deployment.url)
            expect(page.locator("#status")).to_have_text("Live")
            kafka.kill()
            expect(page.get_by_role("alert")).to_contain_text("News is not arriving")
            expect(page.locator("#status")).to_have_text("Stalled")
            kafka.start()
            expect(page.locator("#status")).to_have_text("Live", timeout=180_000)


def test_an_open_story_comes_back_with_redis(page, deployment, redis_server):
    deployment.publish(many("ferry", range(210)))
    page.goto(deployment.address_of("ferry0"))
    expect(page.locator("#story .article")).to_have_count(100)
    page.evaluate("""new MutationObserver(() => {
        window.wasGone ||= document.body.textContent.includes("is gone");
    }).observe(document.body, { subtree: true, childList: true })""")
    redis_server.kill()
    expect(page.get_by_role("alert")).to_contain_text("Redis")
    page.get_by_text("Show earlier articles").click()
    redis_server.start()
    deployment.redis.flushall()
    expect(page.locator("#story .article")).to_have_count(200)
    expect(page.locator("#status")).to_have_text("Live")
    expect(figure(page)).to_have_text("210")
    assert not page.evaluate("window.wasGone")


def test_a_story_loses_its_badge_while_the_stream_is_quiet(page, deployment):
    reports = [news("quake", n, n / 720, source=f"Paper {n}") for n in range(12)]
    deployment.publish(reports)
    last_heard = datetime.fromisoformat(deployment.get("")["time"])
    page.clock.set_fixed_time(last_heard)
    page.goto(deployment.url)
    row = page.locator("#stories li")
    expect(row.locator(".badge")).to_have_text("Breaking")

    page.clock.set_fixed_time(last_heard + timedelta(hours=9))
    expect(row.locator(".badge")).to_have_count(0)
    page.reload()
    expect(row.locator(".age")).to_contain_text("h ago")
    expect(row.locator(".badge")).to_have_count(0)
