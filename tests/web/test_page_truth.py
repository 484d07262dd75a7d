"""The page hides nothing, and keeps still, in a real browser."""

import re
from datetime import timedelta

import pytest
from msgspec.structs import replace
from playwright.sync_api import expect

from clustering.engine import Engine
from clustering.model.edits import Edit, Submission
from clustering.model.settings import EngineSettings
from tests.clustering import newsroom
from tests.web.stored_stream import DAY, HOUR, MINUTE, NOON, article, cluster, story
from tests.web.test_page_usage import PLACES

PHONE = {"width": 360, "height": 640}
CUT_LINES = """() => [...document.querySelectorAll("#stories li")].filter((row) => {
    const [title, byline] = [row.querySelector("h2"), row.querySelector(".byline")];
    const lines = title.clientHeight / parseFloat(getComputedStyle(title).lineHeight);
    const isClipped = byline.getBoundingClientRect().bottom > row.getBoundingClientRect().bottom;
    return Math.abs(lines - Math.round(lines)) > 0.1 || isClipped;
}).length"""


@pytest.fixture
def engine():
    return Engine(EngineSettings(), history="h")


def board(stored, count, start=0, sources="ab"):
    headline = "A headline that takes several lines on a phone, and fewer when it is turned, {}"
    stories = (story(f"h-{n}", sources, headline=headline.format(n)) for n in range(start, count))
    stored.write(*(row for rows in stories for row in rows))


def headlines(page):
    return page.locator("#stories h2")


def test_why_here_finds_a_link_from_much_later(page, url, stored, engine):
    first = newsroom.article("ferry", 0, title="First report")
    later = [newsroom.article("ferry", n, n / 1000) for n in range(1, 300)]
    twin = " ".join([*first.text.split()[2:], *newsroom.vocabulary("twin", 3)])
    for batch in ([first, *later], [newsroom.article("ferry", 300, 0.3, title="Twin", text=twin)]):
        stored.commit(engine.apply(batch).rows)
    why = page.request.get(f"{url}/api/streams/news/documents/ferry300").json()["stories"][0]
    assert why["links"][0]["id"] == "ferry0"
    page.goto(f"{url}/#stream=news&q=%22first+report%22")
    page.get_by_label("Only the articles that match").check()
    expect(page.locator("#story h4")).to_have_text(["First report"])
    page.locator(".ask").click()
    expect(page.locator(".why .link").first).to_contain_text("Twin")


def test_a_timeline_shows_where_articles_are_missing(page, url, stored):
    rows = [article(f"a{n}", "h-1", age=n * MINUTE) for n in range(200)]
    rows.append(article("copy", "h-1", age=-1, reprint_of="a199"))
    stored.write(cluster("h-1", rows), *rows)
    page.goto(url)
    expect(page.locator(".gap")).to_have_text("101 earlier articles are not shown yet.")
    expect(page.locator(".gap ~ .article h4")).to_have_text(["Article a199"])
    page.get_by_text("Show earlier articles").click()
    expect(page.locator(".gap")).to_have_text("1 earlier article is not shown yet.")
    page.get_by_text("Show earlier articles").click()
    expect(page.locator(".gap")).to_have_count(0)


def test_every_source_can_be_seen(page, url, stored):
    rows = story("h-1", [f"Paper {n}" for n in range(35)])
    stored.write(*rows)
    page.goto(url)
    page.get_by_text("and 27 more").click()
    expect(page.locator(".coverage a:visible")).to_have_count(35)
    stored.write(replace(rows[0], version=2), article("new", "h-1", source="Newcomer"))
    expect(page.locator(".coverage a:visible")).to_have_count(36)


def test_a_shared_article_leads_to_its_other_story_and_a_reprint_says_why(page, url, stored):
    shared, copy = article("both", "h-1", "h-2"), article("copy", "h-1", reprint_of="h-1/0")
    stored.write(*story("h-1", "abc"), *story("h-2", headline="Comet seen"), shared, copy)
    page.goto(f"{url}/#stream=news&story=h-1")
    page.locator(".reprints summary").click()
    page.locator(".reprints .ask").click()
    expect(page.locator(".reprints .why")).to_contain_text("It is a copy of an earlier article.")
    page.locator(".article", has_text="Article both").get_by_text("Comet seen").click()
    expect(page.locator(".story-head h2")).to_have_text("Comet seen")


def test_an_old_link_leads_to_the_survivor_until_that_is_forgotten(page, url, stored):
    engine = Engine(EngineSettings(window=timedelta(2), retention=timedelta(1)), history="h")
    merge = Submission("e", Edit("e", "together", ("ferry0", "comet0")))
    stored.commit(
        engine.apply([*newsroom.articles("ferry", 4), *newsroom.articles("comet", 2)]).rows
    )
    stored.commit((update := engine.apply([], edits=[merge])).rows)
    [(old, survivor)] = [(one.cluster_id, one.into) for one in update.events if one.into]
    for n in range(4, 24):
        stored.commit(engine.apply([newsroom.article("ferry", n, (n - 3) / 3)]).rows)
    assert old not in engine.rows().clusters
    page.goto(f"{url}/#stream=news&story={old}")
    expect(page).to_have_url(re.compile(f"story={survivor}$"))
    engine = Engine(engine.settings, history="h", rows=engine.rows())
    for _ in range(3):
        stored.commit(engine.apply([], idle=400 * DAY).rows)
    assert not any(old in name for name in engine.rows().learned)
    page.goto(f"{url}/#stream=news&story={old}")
    expect(page.locator("#story")).to_contain_text("This story is gone")


def test_breaking_lists_only_what_is(page, url, stored):
    stored.write(*story("calm", "abc", surge=NOON / HOUR - 9), *story("single"))
    page.goto(f"{url}/#stream=news&order=breaking")
    expect(page.locator("#empty h2")).to_have_text("Nothing is breaking")
    stored.write(*story("sudden", "abc", surge=NOON / HOUR + 1))
    expect(headlines(page)).to_have_text(["Story sudden"])


def test_old_news_is_dated_on_a_phone(page, url, stored):
    stored.write(*story("h-1"))
    page.set_viewport_size(PHONE)
    page.goto(url)
    expect(page.locator("#clock")).to_be_visible()
    expect(page.locator("#clock")).to_contain_text("2 Mar 2026")
    expect(page.locator(".age")).to_have_text("2 Mar 2026, 12:00")


def test_going_back_on_a_phone_finds_the_list_as_it_was(page, url, stored):
    board(stored, 30)
    page.set_viewport_size(PHONE)
    page.goto(url)
    row = page.locator("#stories li").nth(20)
    row.scroll_into_view_if_needed()
    before = page.evaluate(PLACES)
    row.click()
    board(stored, 40, start=30, sources="abcde")
    expect(page.locator("#reorder")).to_have_text("↑ 10 more stories")
    page.go_back()
    expect(row).to_be_visible()
    assert page.evaluate(PLACES) == before


@pytest.mark.parametrize("hold", ["key", "pointer"])
def test_a_row_stays_under_the_keyboard_or_a_resting_pointer(page, url, stored, hold):
    board(stored, 4)
    page.goto(url)
    expect(headlines(page)).to_have_count(4)
    if hold == "key":
        page.keyboard.press("j")
    else:
        headlines(page).nth(2).hover()
    before = page.evaluate(PLACES)
    page.wait_for_timeout(1500)
    board(stored, 6, start=4, sources="abcde")
    expect(page.locator("#reorder")).to_be_visible()
    assert page.evaluate(PLACES) == before
    page.locator("#reorder").click()
    expect(headlines(page)).to_have_count(6)


def test_a_date_can_be_typed(page, url, stored):
    stored.write(*story("h-1"))
    page.goto(f"{url}/#stream=news&since=2026-03-01T00:00:00Z")
    field, entries = page.get_by_label("From", exact=True), page.evaluate("history.length")
    expect(field).to_have_value("2026-03-01")
    field.focus()
    page.keyboard.type("05052025", delay=50)
    expect(field).to_have_value("2025-05-05")
    expect(page).to_have_url(re.compile("since=2025-05-05T"))
    assert page.evaluate("history.length") == entries + 1


def test_no_headline_is_cut_through_a_line(page, url, stored):
    board(stored, 30)
    page.set_viewport_size({"width": 640, "height": 360})
    page.goto(url)
    page.locator("#stories li").nth(9).scroll_into_view_if_needed()
    longer = story("h-9", "ab", headline="A far longer headline than before " * 9, version=2)[0]
    for change in (
        lambda: stored.write(longer),
        lambda: page.set_viewport_size(PHONE),
        lambda: page.evaluate("document.documentElement.style.fontSize = '24px'"),
    ):
        page.wait_for_timeout(1200)
        change()
        page.wait_for_timeout(2200)
        assert page.evaluate(CUT_LINES) == 0


def test_a_slip_gets_a_suggestion(page, url, stored):
    stored.write(*story("h-1", ["Isles Wire", "Courier"]))
    page.goto(f"{url}/#stream=nwes")
    expect(page.locator("#empty h2")).to_have_text("There is no stream named “nwes”")
    expect(page.locator("#status")).to_have_text("No stream")
    page.locator("#empty").get_by_text("news", exact=True).click()
    expect(page.locator("#status")).to_have_text("Live")

    page.locator("#refine").click()
    page.get_by_label("Source", exact=True).press_sequentially("isl")
    expect(page.locator("#known-sources option")).to_have_count(1)
    page.keyboard.press("Tab")
    page.locator("#empty").get_by_text("Isles Wire").click()
    expect(headlines(page)).to_have_count(1)

    page.get_by_label("From", exact=True).fill("2026-03-05")
    page.get_by_label("To", exact=True).fill("2026-03-01")
    expect(page.locator("#empty h2")).to_have_text("From is after To")
    page.get_by_text("Clear all").click()
    page.fill("#search", "(oil OR")
    expect(page.locator("#empty")).to_contain_text("a word is missing at the end")
    expect(page.locator("#status")).to_have_text("Live")


def test_a_period_is_the_readers_own_and_has_the_headlines_of_its_time(browser, url, stored):
    early = [article(f"e{n}", "vote", age=2 * HOUR, title="Count goes on") for n in range(2)]
    late = [article(f"l{n}", "vote", title="Okafor wins", source=f"B{n}") for n in range(3)]
    stored.write(cluster("vote", early + late, "Okafor wins", lead="l0"), *early, *late)
    with browser.new_context(locale="en-GB", timezone_id="Pacific/Auckland") as context:
        page = context.new_page()  # Its midnight is an hour before the stream's time.
        page.goto(f"{url}/#stream=news&day=2026-03-02")
        expect(headlines(page)).to_have_text(["Count goes on"])
        expect(page.locator(".size")).to_have_text("2")
        page.get_by_label("Or the last").select_option("1")
        expect(headlines(page)).to_have_text(["Okafor wins"])
        expect(page.locator("#stories .byline")).to_have_text("3 sources")
        expect(page.locator("#tally")).to_have_text("1 story of the last hour")


def test_a_pasted_paragraph_finds_its_story(page, serving, stored, engine):
    news = [*newsroom.articles("ferry", 4), *newsroom.articles("comet", 3)]
    stored.commit(engine.apply(news).rows)
    with serving(stored.redis, matcher=lambda _, document: engine.match(document)) as url:
        page.goto(url)
        page.fill("#search", newsroom.report("comet", 9))
        expect(page.locator("#stories .match")).to_have_text([re.compile(r"\d+% like your text")])
        expect(page.locator(".size")).to_have_text("3")
        page.fill("#search", newsroom.report("budget", 0))
        expect(page.locator("#empty h2")).to_have_text("This text would begin a new story")


def test_the_reference_shows_allowed_values_and_goes_to_an_anchor(page, url):
    page.goto(f"{url}/docs#Timeline")
    expect(page.locator("#Timeline h2")).to_be_in_viewport()
    expect(page.get_by_text("One of open, closed.").first).to_be_visible()
    expect(page.locator(".field", has_text="last-event-id").locator("input")).to_have_count(0)
