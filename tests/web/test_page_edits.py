"""An editor at the page, in a real Chromium, with the real engine behind it."""

import re
from xml.etree import ElementTree

import pytest
from msgspec.structs import replace
from playwright.sync_api import expect

from clustering.engine import Engine
from clustering.model.documents import Retraction
from clustering.model.edits import Edit, Submission
from clustering.model.settings import EngineSettings
from consumer.web import live, pacing
from consumer.web.edit_routes import Editing
from state.head import EditsRead
from tests.clustering.affairs import episode
from tests.clustering.newsroom import DAY, article, vocabulary
from tests.web.deployment import many
from tests.web.proxy import proxying
from tests.web.test_page import MARKUP

TOKEN = "nïght desk"


class EditedStream:
    """The stories Fire and Vote, which share a word. It takes each edit as the leader would."""

    def __init__(self, stored):
        self.stored, self.engine, self.taken = stored, Engine(EngineSettings()), 0
        shared = vocabulary("shared")[0]
        news = [article(topic, n, n / 100) for topic in ("Fire", "Vote") for n in range(4)]
        self.apply([replace(one, title=f"{one.id[:4]} {shared} {one.id}") for one in news])

    def apply(self, records=(), **more):
        rows = self.engine.apply(records, **more).rows
        self.stored.commit(rows, edits_read=EditsRead("", (self.taken,)))

    def send(self, stream, submission):
        self.taken += 1
        self.apply(edits=[replace(submission, at=1_800_000_000_000 + self.taken)])
        return 0, self.taken - 1

    def edit(self, action, *documents, **more):
        """As a colleague would."""
        id_ = f"colleague-{self.taken}"
        self.send("news", Submission(id_, Edit(id_, action, documents, by="Day desk", **more)))

    def story_of(self, id_):
        return self.engine.rows().articles[id_].clusters[0]


@pytest.fixture
def edited(stored):
    return EditedStream(stored)


@pytest.fixture
def opened(page, edited, serving, monkeypatch):
    """The page, open at the story Fire."""
    monkeypatch.setattr(pacing, "FRESH_SECONDS", 0)
    monkeypatch.setattr(live, "FRESH_SECONDS", 0.05)
    with serving(edited.stored.redis, editing=Editing(TOKEN, edited.send)) as url:
        page.goto(f"{url}/#stream=news&story={edited.story_of('Fire0')}")
        has_articles(page, 4)
        yield page


def sign_in(page, token=TOKEN):
    page.get_by_label("Your name").fill("Night desk")
    page.get_by_label("Token").fill(token)
    page.get_by_role("button", name="Start editing").click()


@pytest.fixture
def editing(opened):
    opened.locator("#edit").click()
    sign_in(opened)
    return opened


def has_articles(page, count):
    expect(page.locator("#story .article")).to_have_count(count)


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def pick(page, *ids):
    for id_ in ids:
        page.locator("#story .article", has_text=id_).locator(".pick").check()


def confirm(page, name):
    page.locator("#preview").get_by_role("button", name=name, exact=True).click()


def undo(page, deed):
    expect(page.locator(".history li")).to_contain_text([deed])
    expect(page.locator(".history li")).to_contain_text(["Night desk"])
    expect(page.locator(".corrections[aria-busy=true]")).to_have_count(0)
    press(page, "Undo")
    expect(page.locator(".history li")).to_contain_text(["undone by Night desk"])
    has_articles(page, 4)


def test_a_merge_shows_both_sides_first_and_links_to_the_result(editing, edited):
    expect(editing.locator(".targets li")).to_contain_text(["Vote"])
    press(editing, "Merge")
    expect(editing.locator("#preview h3")).to_contain_text(["4 articles: Fire", "4 articles: Vote"])
    expect(editing.locator("#preview section").last).to_contain_text("Vote2")
    confirm(editing, "Cancel")
    expect(editing.locator(".corrections").last).to_have_attribute("aria-busy", "false")
    assert not edited.taken
    press(editing, "Merge")
    confirm(editing, "Merge")
    has_articles(editing, 8)
    result = editing.locator("#outcome a")
    expect(result).to_have_attribute("href", re.compile(f"story={edited.story_of('Vote0')}$"))
    expect(editing.locator(".history li a")).to_contain_text(["Fire", "Vote"])
    undo(editing, "Merged the stories of")


def test_a_second_click_merges_nothing_more(editing, edited):
    shared = vocabulary("shared")[0]
    edited.apply([replace(article("Wind", n, 0.1), title=f"Wind {shared} {n}") for n in range(4)])
    expect(editing.locator(".targets li")).to_have_count(2)
    button = editing.locator(".targets button").first
    box = button.bounding_box()
    button.click()
    confirm(editing, "Merge")
    has_articles(editing, 8)
    editing.mouse.click(box["x"] + 5, box["y"] + 5)
    editing.wait_for_timeout(500)
    assert edited.taken == 1


def test_an_old_link_leads_to_the_story_that_was_restored(editing, edited):
    before = {id_: edited.story_of(id_) for id_ in ("Fire0", "Vote0")}
    edited.edit("together", *before)
    edited.send("news", Submission("colleague-0", None))
    for id_, story in before.items():
        editing.goto(f"{editing.url.partition('story=')[0]}story={story}")
        expect(editing.locator("#story .article")).to_contain_text([id_[:4]] * 4)
        has_articles(editing, 4)


def test_picked_articles_move_in_one_edit_and_say_who_moved_them(editing, edited):
    pick(editing, "Fire1", "Fire2")
    editing.get_by_label("Find another story", exact=True).fill("vote")
    press(editing, "Move here")
    has_articles(editing, 2)
    assert edited.story_of("Fire1") == edited.story_of("Fire2") == edited.story_of("Vote0")
    assert edited.taken == 1
    editing.locator("#outcome a").first.click()
    has_articles(editing, 6)
    moved = editing.locator("#story .article", has_text="Fire1")
    moved.locator(".ask").click()
    expect(moved.locator(".why")).to_contain_text("An editor put it here. Night desk")
    undo(editing, "Moved “Fire")


def test_picked_articles_split_off(editing, edited):
    pick(editing, "Fire2")
    press(editing, "Split off")
    has_articles(editing, 3)
    assert edited.engine.sizes().open_clusters == 3
    undo(editing, "Split off “Fire")


def test_an_edit_on_a_stale_view_is_refused(editing, edited):
    pick(editing, "Fire1")
    press(editing, "Pause")
    expect(editing.locator(".picked").last).to_contain_text("1 article picked")
    edited.edit("move", "Fire1", "Vote0")
    press(editing, "Split off")
    expect(editing.locator("#outcome")).to_contain_text(re.compile("another story|has moved"))
    assert edited.story_of("Fire1") == edited.story_of("Vote0")
    assert edited.taken == 1


def test_a_tick_goes_when_a_colleague_moves_its_article(editing, edited):
    pick(editing, "Fire1")
    edited.edit("move", "Fire1", "Vote0")
    expect(editing.locator("#outcome")).to_contain_text("no longer ticked")
    expect(editing.locator(".picked").last).to_contain_text("Tick articles below")


def test_a_story_divides_between_two_articles(editing, edited):
    pick(editing, "Fire0", "Fire3")
    press(editing, "Divide the story between them")
    confirm(editing, "Divide")
    expect(editing.locator("#story .article")).not_to_have_count(4)
    assert edited.story_of("Fire0") != edited.story_of("Fire3")
    undo(editing, "Divided “Fire")


@pytest.mark.parametrize(("picked", "with_fire"), [("Vote0", []), ("Vote2", ["Vote0"])])
def test_a_division_takes_several_on_each_side_and_does_what_it_showed(
    editing, edited, picked, with_fire
):
    """The merge ties Vote0 to Fire0, unless the division names both."""
    edited.edit("together", "Fire0", "Vote0")
    has_articles(editing, 8)
    pick(editing, "Fire0", "Fire1")
    press(editing, "Make them one side of a division")
    pick(editing, picked, "Vote3")
    press(editing, "Divide the story")
    first = ["Fire0", *with_fire, "Fire1", "Fire2", "Fire3"]
    second = [f"Vote{n}" for n in range(4) if f"Vote{n}" not in first]
    shown = editing.locator("#preview section")
    expect(shown.first.locator("li")).to_contain_text(first)
    expect(shown.last.locator("li")).to_contain_text(second)
    confirm(editing, "Divide")
    expect(editing.locator("#outcome a")).to_have_count(2)
    [one], [other] = ({*map(edited.story_of, side)} for side in (first, second))
    assert one != other


def test_the_list_of_edits_forgets_an_erased_article(editing, edited):
    edited.edit("detach", "Fire2")
    expect(editing.locator(".history li")).to_contain_text("Fire2")
    edited.apply([Retraction("Fire2")])
    expect(editing.locator("#story")).not_to_contain_text("Fire2")


def test_the_outcome_is_in_view(editing):
    editing.set_viewport_size({"width": 1000, "height": 300})
    press(editing, "Set headline")
    expect(editing.locator("#outcome")).to_contain_text("Done.")
    editing.locator("#story .article").last.scroll_into_view_if_needed()
    expect(editing.locator("#outcome")).to_be_in_viewport(ratio=1)


def test_search_and_the_feed_follow_a_rewritten_headline(editing, edited):
    def updated():
        feed = editing.request.get(editing.url.partition("#")[0] + "api/streams/news/feed?q=fire")
        return ElementTree.fromstring(feed.body()).findtext("{*}entry/{*}updated")

    before = updated()
    edited.edit("headline", "Fire0", text="Warehouse gutted")
    editing.locator("#search").fill("gutted")
    expect(editing.locator("#stories h2")).to_have_text(["Warehouse gutted"])
    assert updated() > before


def test_a_headline_is_rewritten_and_stays_text(editing):
    heading = editing.locator(".story-head h2")
    before = heading.text_content()
    expect(editing.get_by_label("Headline", exact=True)).to_have_value(before)
    editing.get_by_label("Headline", exact=True).fill(MARKUP)
    press(editing, "Set headline")
    expect(heading).to_have_text(MARKUP)
    undo(editing, MARKUP)
    expect(heading).to_have_text(before)


@pytest.fixture
def at_storyline(editing, edited):
    """The page, open at a storyline of three stories. Another has two."""
    for number, place in enumerate("ababa"):
        edited.apply(episode(place, place, number, 9 * number))
    editing.goto(editing.url.partition("story=")[0] + "story=" + edited.story_of("a-a-4-0"))
    has_stories(editing, 3)
    editing.locator(".storyline summary").click()
    return editing


def has_stories(page, count):
    expect(page.locator(".storyline ol li")).to_have_count(count)


def undo_in_storyline(page, deed):
    expect(page.locator(".storyline .history li")).to_contain_text([deed])
    expect(page.locator(".storyline .corrections")).to_have_attribute("aria-busy", "false")
    press(page, "Undo")
    expect(page.locator(".storyline .history li")).to_contain_text(["undone"])
    has_stories(page, 3)


def find_storyline(page, place):
    page.get_by_label("Find another storyline").fill(vocabulary(f"names {place}", 1)[0])
    expect(page.locator(".storyline .targets li")).to_contain_text(["2 stories"])


def test_storylines_are_merged(at_storyline):
    find_storyline(at_storyline, "b")
    assert at_storyline.locator(".storyline .targets a").bounding_box()["width"] > 200
    press(at_storyline, "Merge storylines")
    confirm(at_storyline, "Merge storylines")
    has_stories(at_storyline, 5)
    undo_in_storyline(at_storyline, "Merged the storylines of")


def test_a_story_moves_to_another_storyline(at_storyline):
    at_storyline.locator(".storyline .pick").first.check()
    find_storyline(at_storyline, "b")
    press(at_storyline, "Move stories here")
    has_stories(at_storyline, 2)
    undo_in_storyline(at_storyline, "to the storyline of")


@pytest.mark.parametrize(
    ("button", "deed"),
    [
        ("Make a storyline", "Split off"),
        ("Divide the storyline between them", "Divided"),
    ],
)
def test_picked_stories_divide_a_storyline(at_storyline, button, deed):
    at_storyline.locator(".storyline .pick").first.check()
    at_storyline.locator(".storyline .pick").last.check()
    press(at_storyline, button)
    if deed == "Divided":
        confirm(at_storyline, "Divide")
    expect(at_storyline.locator(".storyline ol li")).not_to_have_count(3)
    undo_in_storyline(at_storyline, deed)


def test_a_storyline_is_renamed_and_its_name_stays_text(at_storyline):
    name = at_storyline.locator(".storyline summary bdi")
    before = name.text_content()
    expect(at_storyline.locator(".storyline").get_by_label("Name", exact=True)).to_have_value(
        before
    )
    at_storyline.locator(".storyline").get_by_label("Name", exact=True).fill(MARKUP)
    press(at_storyline, "Set name")
    expect(name).to_have_text(MARKUP)
    undo_in_storyline(at_storyline, MARKUP)
    expect(name).to_have_text(before)


def test_a_storyline_lists_a_new_headline_and_is_found_by_its_new_name(at_storyline, edited):
    edited.edit("headline", "a-a-4-0", text="Warehouse gutted")
    expect(at_storyline.locator(".storyline ol")).to_contain_text("Warehouse gutted")
    edited.edit("headline", "a-a-4-0", text="Harbour inquiry", level="storyline")
    at_storyline.locator("#search").fill("inquiry")
    expect(at_storyline.locator("#storyline-results")).to_contain_text("Harbour inquiry")


def test_a_refusal_says_why(editing, edited):
    expect(editing.locator(".edit-tools").last).to_be_visible()
    press(editing, "Pause")
    edited.apply(idle=9 * DAY)
    press(editing, "Set headline")
    expect(editing.locator(".outcome.refusal")).to_contain_text("the story has ended")


def test_without_the_right_token_nothing_changes(opened, edited):
    requested = []
    opened.on("request", lambda request: requested.append(request.url))
    expect(opened.locator(".edit-tools").last).to_be_hidden()
    opened.locator("#edit").click()
    sign_in(opened, "")
    expect(opened.locator("#sign-in")).to_be_visible()
    sign_in(opened, "a-guess")
    expect(opened.locator("#sign-in-fault")).to_have_text("The token is wrong.")
    expect(opened.locator(".edit-tools").last).to_be_hidden()
    sign_in(opened)
    expect(opened.get_by_text("The token is wrong.")).to_be_hidden()
    assert not edited.taken
    assert not any("a-guess" in url for url in [*requested, opened.url])


def test_a_server_with_no_token_offers_no_editing(page, edited, url):
    with page.expect_response(lambda response: "/edits" in response.url):
        page.goto(f"{url}/#stream=news")
    has_articles(page, 4)
    expect(page.locator("#edit")).to_be_hidden()
    expect(page.locator(".pick").first).to_be_hidden()


def test_an_edit_is_made_and_undone_through_a_standby_behind_a_proxy(page, deployment):
    deployment.publish(many("ferry", range(4)))
    standby = deployment.start(http=("127.0.0.1", 0), edit_token=TOKEN)
    with standby.service.listening() as url, proxying(url, "/desk/news") as outside:
        page.goto(deployment.address_of("ferry0").replace(deployment.url, outside))
        page.locator("#edit").click()
        sign_in(page)
        page.locator("#story .pick").first.check()
        press(page, "Split off")
        has_articles(page, 3)
        undo(page, "Split off “ferry")
    assert not standby.metric("leader", deployment.stream)
