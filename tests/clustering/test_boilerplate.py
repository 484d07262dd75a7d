"""What a publisher repeats is learned, and what many report is not. All the news is fictional."""

from datetime import timedelta
from itertools import product

import msgspec
import pytest
from msgspec.structs import replace

from clustering.boilerplate.reader import Reader
from clustering.engine import Engine
from clustering.intake.admission import admit
from clustering.model.documents import Document, Retraction
from clustering.model.rows import Rows
from clustering.recipe import Recipe
from tests.clustering.newsroom import DAY, START, Desk, article, articles, ids, vocabulary

NEWS = {
    "en": [
        ("Quarry blast cracks chapel windows", "Worshippers swept glass off the pews at dawn."),
        ("Otters return to cleaned canal", "Anglers counted four cubs beside the lock gates."),
        ("Chess prodigy beats grandmaster", "The schoolgirl sacrificed her queen on move nine."),
        ("Tram drivers accept wage offer", "Depots reopen after a fortnight of picket lines."),
        ("Lightning splits ancient oak", "Foresters fenced off the smouldering trunk."),
        ("Brewery recalls exploding bottles", "Stray yeast kept fermenting the summer ale."),
        ("Divers raise medieval anchor", "Archaeologists believe a wool ship sank nearby."),
        ("Dentists warn against charcoal paste", "The powder scours enamel from young teeth."),
    ],
    "de": [
        ("Sprengung beschädigt alte Kapelle", "Gläubige fegten Scherben von den Bänken."),
        ("Fischotter kehren in Kanal zurück", "Angler zählten vier Jungtiere an der Schleuse."),
        ("Schülerin besiegt berühmten Großmeister", "Sie opferte ihre Dame im neunten Zug."),
        ("Straßenbahnfahrer nehmen Angebot an", "Die Betriebshöfe öffnen nach dem Ausstand."),
        ("Blitz spaltet uralte Eiche", "Förster sperrten den glimmenden Stamm ab."),
        ("Brauerei ruft platzende Flaschen zurück", "Wilde Hefe ließ das Bier nachgären."),
        ("Taucher bergen mittelalterlichen Anker", "Archäologen vermuten ein gesunkenes Schiff."),
        ("Zahnärzte warnen vor schwarzer Paste", "Das Pulver schmirgelt den Schmelz ab."),
    ],
    "zh": [
        ("采石场爆破震碎教堂玻璃", "信众清晨打扫长椅。"),
        ("水獭重返治理后的运河", "钓鱼者发现四只幼崽。"),
        ("象棋神童击败特级大师", "女孩第九步弃车。"),
        ("电车司机接受加薪方案", "车厂两周后复工。"),
        ("闪电劈开千年古树", "护林员围起冒烟树干。"),
        ("啤酒厂召回爆裂酒瓶", "野生酵母持续发酵。"),
        ("潜水员打捞出明代铁锚", "考古队推测附近有沉船。"),
        ("牙医警告慎用竹炭牙膏", "粉末会磨损牙釉质。"),
    ],
}
OUTLET = {
    "en": "Varnholt Morning Dispatch",
    "de": "Varnholter Neueste Nachrichten",
    "zh": "瓦恩霍特晨报网",
}
WALL = {
    "en": "It looks as if you use an ad blocker. Our journalism depends on revenue. Members enjoy "
    "unlimited puzzles and podcasts. Ticket {n}f3",
    "de": "Wir und unsere Partner speichern Daten auf Ihrem Gerät. Ihre Einwilligung können Sie "
    "jederzeit widerrufen. Weiter mit Werbung oder Abonnement.",
    "zh": "本文仅限付费会员阅读。请登录账号或订阅后继续浏览全部内容。",
}
CSS = ".teaser-card{display:flex;margin:auto}.sidebar-widget a:hover{text-decoration:underline}"
CLUTTER = {
    "dashed suffix": ("{title} \u2013 {outlet}", ""),
    "barred suffix": ("{title}|{outlet}", "{text}"),
    "two suffixes": ("{title} | Panorama | {outlet}", ""),
    "prefix": ("{outlet}: {title}", ""),
    "wall": ("{title}", "{wall}"),
    "long wall": ("{title}", "{long}"),
    "wall and text": ("{title}", "{wall} {text}"),
    "quoted title": ("{title}", "{text} Originally {title} syndicated courtesy {outlet}."),
    "css": ("{title}", "{css}\n{text}"),
    "untitled": ("", "{title}. {text} {wall}"),
}
SOURCES = {"none": lambda n: None, "one": lambda n: "Desk", "many": lambda n: f"Desk {n}"}
NAMES_A_STORY = ("prefix", "many")


def cluttered(kind, code="en", source=SOURCES["none"]):
    long = " ".join(f"{' '.join(vocabulary(line, 7))}." for line in range(30))
    documents = []
    for n, (title, text) in enumerate(NEWS[code]):
        parts = {"title": title, "text": text, "outlet": OUTLET[code], "css": CSS, "long": long}
        fields = [field.format(wall=WALL[code].format(n=n), **parts) for field in CLUTTER[kind]]
        documents.append(Document(str(n), *fields, START, source=source(n), lang=code))
    return documents


def apart(documents):
    return ids(*([document] for document in documents))


def headlines(desk):
    return {desk.latest[name].headline for name in desk.members if desk.status(name) == "open"}


@pytest.mark.parametrize("feed", [Desk.feed, Desk.trickle])
@pytest.mark.parametrize("code", NEWS)
@pytest.mark.parametrize(
    ("kind", "sources"), sorted({*product(CLUTTER, SOURCES)} - {NAMES_A_STORY})
)
def test_boilerplate_makes_no_story(kind, code, sources, feed):
    desk, documents = Desk(), cluttered(kind, code, SOURCES[sources])
    feed(desk, documents)
    assert desk.stories() == apart(documents)


def test_articles_that_were_joined_part_when_the_evidence_comes():
    desk, documents = Desk(), cluttered("long wall", source=SOURCES["many"])
    desk.trickle(documents[:2])
    assert desk.stories() == [["0", "1"]]
    desk.trickle(documents[2:])
    assert desk.stories() == apart(documents)


def test_a_second_reading_keeps_the_terms_that_were_no_boilerplate():
    desk, walled = Desk(), cluttered("wall and text", source=SOURCES["one"])
    desk.trickle(walled[:2])
    desk.feed([Document("pews", text=NEWS["en"][0][1], published_at=START, lang="en")])
    assert desk.stories() == [["0", "pews"], ["1"]]


def test_reading_leaves_the_articles_to_its_caller():
    settings, document = Desk().engine.settings, Document("a", "Otters return | Kessel", lang="en")
    [(_, row)] = admit([replace(document, source="Kessel", lang=None)], {}, {}).arrivals.values()
    reading = Reader(settings, Recipe.of(settings), Rows()).read([document], [row], 1, 0)
    assert (row.lang, row.headline) == (None, None)
    reading.apply([row])
    assert (row.lang, row.headline) == ("en", "Otters return")


def test_the_first_article_behind_a_wall_finds_its_story():
    desk, walled = Desk(), cluttered("long wall")
    desk.trickle([walled[0], Document("open", "Chapel windows cracked by quarry blast")])
    assert desk.stories() == [["0"], ["open"]]
    desk.trickle(walled[1:3])
    assert desk.stories() == [["0", "open"], ["1"], ["2"]]
    for event in desk.latest.values():
        assert not set(event.keywords) & set(walled[0].text.replace(".", "").split())


@pytest.mark.parametrize("feed", [Desk.feed, Desk.trickle])
@pytest.mark.parametrize("code", NEWS)
@pytest.mark.parametrize("kind", ["dashed suffix", "barred suffix", "two suffixes"])
def test_headlines_lose_the_outlet_and_titles_keep_it(kind, code, feed):
    desk, documents = Desk(), cluttered(kind, code)
    feed(desk, documents)
    assert headlines(desk) == {title for title, _ in NEWS[code]}
    titles = {member.title for members in desk.members.values() for member in members.values()}
    assert titles == {document.title for document in documents}


@pytest.mark.parametrize(
    ("title", "fields"),
    [
        ("Otters return - Kessel News", {"source": "kessel.example"}),
        ("Otters return | Kessel", {"url": "https://www.kessel.org/otters"}),
        ("Kessel: Otters return", {"source": "KESSEL"}),
        ("Otters return (Kessel)", {"source": "Kessel"}),
        ("Otters return - Kessel - Radio Two", {"source": "Kessel - Radio Two"}),
    ],
)
def test_a_title_that_names_its_source_needs_no_evidence(title, fields):
    [event] = Desk().feed([Document("a", title, **fields)]).events
    assert (event.headline, event.keywords) == ("Otters return", ["otters", "return"])


def test_whom_a_title_quotes_stays_in_the_headline():
    desk = Desk()
    quoted = [(f"{title} - Ombrey", f"{text} So says Ombrey") for title, text in NEWS["en"]]
    desk.trickle([Document(str(n), *fields) for n, fields in enumerate(quoted)])
    assert headlines(desk) == {title for title, _ in quoted}


def test_one_headline_under_many_outlets_names_is_one_story():
    desk = Desk()
    names = [" ".join(vocabulary(n, 3)).title() for n in range(8)]
    desk.trickle([Document(name, f"Otters return to canal - {name}") for name in names])
    assert desk.stories() == [sorted(names)]


@pytest.mark.parametrize("sources", SOURCES)
def test_a_syndicated_text_under_other_headlines_is_news(sources):
    text = (
        "A blast at Holm quarry cracked the windows of a chapel on Sunday. Worshippers swept glass "
        "off the pews. The owners promised to pay for repairs, and inspectors halted all work."
    )
    titles = [
        "Quarry blast cracks chapel windows",
        "Worshippers find pews under glass",
        "A rude awakening for one parish",
        "Inspectors halt work at Holm",
        "Owners promise to pay for repairs",
    ]
    desk = Desk()
    source = SOURCES[sources]
    desk.trickle(
        [Document(str(n), title, text, source=source(n)) for n, title in enumerate(titles)]
    )
    assert desk.stories() == [list("01234")]


def test_a_quotation_that_many_outlets_carry_stays():
    quote = "We shall rebuild every shattered pane of Saint Orrin before midwinter, vowed Ombrey."
    desk = Desk()
    for n, (title, _) in enumerate(NEWS["en"]):
        text = f"{quote} The vicar of Holm spoke."
        desk.feed([Document(str(n), f"{title} at Holm", text, START, source=f"Desk {n}")])
    assert desk.stories() == [list("01234567")]


FLASHES = {
    "en": "Rebels seized the port of Dravik on Friday. General Hobrecht has fled to Malta.",
    "de": "Rebellen haben am Freitag Dravik eingenommen, General Hobrecht floh nach Malta.",
    "fi": "Kapinalliset valtasivat perjantaina Dravikin sataman, ja kenraali Hobrecht pakeni.",
    "zh": "叛军周五攻占德拉维克港。霍布雷希特将军已逃往马耳他。",
}
CREDIT = "Supplied under licence by the Varnholt Syndicate of Kessel Bay."


def carried(text, count, source, code="en", hours=0.02):
    """One text under titles that share no word."""
    titles = [" ".join(vocabulary(n, 5)) for n in range(count)]
    return [
        Document(
            f"{n:02}", title, text, START + timedelta(hours=n * hours), source=source(n), lang=code
        )
        for n, title in enumerate(titles)
    ]


@pytest.mark.parametrize("feed", [Desk.feed, Desk.trickle])
@pytest.mark.parametrize("code", FLASHES)
@pytest.mark.parametrize("sources", ["none", "many"])
@pytest.mark.parametrize("count", [3, 50])
def test_a_flash_under_unrelated_titles_is_one_story(count, sources, code, feed):
    desk, documents = Desk(), carried(FLASHES[code], count, SOURCES[sources], code)
    feed(desk, documents)
    assert desk.stories() == ids(documents)


def test_a_flash_stays_news_when_one_of_its_outlets_runs_it_twice():
    desk, documents = Desk(), carried(FLASHES["en"], 8, lambda n: f"Desk {n % 6}")
    desk.trickle(documents)
    assert desk.stories() == ids(documents)


@pytest.mark.parametrize("feed", [Desk.feed, Desk.trickle])
@pytest.mark.parametrize(
    "documents",
    [
        carried("Veltra Shield must check your connection to Kessel.", 8, SOURCES["many"]),
        carried("Access is limited to paying members at present.", 8, SOURCES["none"]),
        carried(CREDIT, 8, SOURCES["one"]),
        carried(CREDIT, 12, lambda n: f"Desk {n % 3}"),
        carried(CREDIT, 10, SOURCES["many"], hours=5),
        carried(CREDIT, 70, SOURCES["none"]),
    ],
    ids=["addresses", "nameless", "one outlet", "outlets repeat", "for days", "many copies"],
)
def test_a_short_notice_is_no_flash(documents, feed):
    desk = Desk()
    feed(desk, documents)
    assert desk.stories() == apart(documents)


@pytest.mark.parametrize("feed", [Desk.feed, Desk.trickle])
def test_titles_count_again_when_a_flash_proves_a_notice(feed):
    desk, documents = Desk(), carried(CREDIT, 12, lambda n: f"Desk {n % 3}")
    feed(desk, documents)
    desk.feed([Document("open", documents[1].title, published_at=START, lang="en")])
    assert ["01", "open"] in desk.stories()


def test_a_prefix_that_many_outlets_use_names_a_story():
    desk, documents = Desk(), cluttered(NAMES_A_STORY[0], source=SOURCES[NAMES_A_STORY[1]])
    desk.trickle(documents)
    assert desk.stories() == ids(documents)


def test_a_vector_made_from_a_wall_joins_nothing():
    desk = Desk("semantic", model=None)
    walled = [replace(one, vector=[1.0, 0.0, 0.1]) for one in cluttered("wall")]
    others = [article(n, 0, vector=[0.0, 1.0, 0.0]) for n in "abcdefgh"]
    desk.trickle(others + walled)
    assert [story for story in desk.stories() if story[0].isdigit()] == apart(walled)


def restored(engine, recipe=None):
    rows = msgspec.msgpack.decode(msgspec.msgpack.encode(engine.rows()), type=Rows)
    return Engine(engine.settings, rows=rows, recipe=recipe)


@pytest.mark.parametrize("kind", CLUTTER)
def test_what_is_learned_is_bounded_and_restored(kind):
    settings = Desk().engine.settings
    recipe = Recipe.of(settings)
    recipe = recipe._replace(boilerplate=recipe.boilerplate._replace(max_articles=5))
    engine, stored = Engine(settings, recipe=recipe), {}
    for record in [*cluttered(kind, source=SOURCES["many"]), Retraction("6"), *cluttered(kind)]:
        twin = restored(engine, recipe)
        update = engine.apply([record])
        assert twin.apply([record]).events == update.events
        stored = {name: row for name, row in (stored | update.rows.learned).items() if row}
        assert twin.rows() == engine.rows()
        assert stored == engine.rows().learned
        assert 0 < len(stored) <= 5


def test_nothing_is_kept_of_an_article_that_is_withdrawn_or_forgotten():
    def after_retracting(secret):
        desk = Desk(window=timedelta(1), retention=timedelta(1))
        desk.feed([*articles("ferry", 2), secret])
        desk.feed([Retraction(secret.id)])
        return desk

    one, other = (after_retracting(article(topic, 0, source=topic)) for topic in ("comet", "frost"))
    assert one.engine.rows().learned == other.engine.rows().learned != {}
    for _ in range(3):
        one.feed([], idle=2 * DAY)
    assert list(one.engine.rows().learned) == ["forgotten:0000000000"]  # The ferries' ids.
