"""A story is an event and not a genre, and a roundup is in each of its stories. All is fiction."""

import random
from datetime import timedelta

import numpy as np
import pytest
from msgspec.structs import replace

from clustering.matching.background import ROW
from clustering.model.documents import Document
from clustering.model.rows import WEIGHT_SCALE
from clustering.recipe import Recipe
from tests.clustering.newsroom import START, Desk, article, articles, ids, vocabulary

LATIN = ["Velmora", "Tarnwick", "Oskeny", "Brulhaven", "Idrissan"]
TEMPLATES = {
    "shares": ("en", LATIN, "{} raises quarterly dividend by {n} cents", ""),
    "capitals": ("en", [name.upper() for name in LATIN], "{} NAMES NEW FINANCE CHIEF", ""),
    "title case": ("en", LATIN, "Council In {} Approves School Budget For Next Year", ""),
    "names in the wording": (
        "en",
        LATIN,
        "HALDANE MARKS DOWN {} BONDS",
        "Analysts at Haldane Credit Group have cut their grade for {n} bonds that {} issued.",
    ),
    "tides": (
        "en",
        LATIN,
        "Tide times for {} on Friday",
        "High water at {} is due at {n} in the morning. Swimmers should beware of strong currents.",
    ),
    "de": (
        "de",
        LATIN,
        "Das Wetter in {} am Freitag",
        "In {} bleibt der Himmel bedeckt. Die Temperatur steigt auf {n} Grad bei wenig Wind.",
    ),
    "es": (
        "es",
        LATIN,
        "Precio de la gasolina hoy en {}",
        "El litro sube {n} céntimos en las estaciones de {}, según los datos del ministerio.",
    ),
    "ru": (
        "ru",
        ["Вельморе", "Тарнвике", "Оскенске", "Брулеве", "Идрисове"],
        "Погода в {} на пятницу",
        "Днём в {} ожидается дождь и до {n} градусов тепла, сообщили синоптики.",
    ),
    "hi": (
        "hi",
        ["वेलमोरा", "तर्नविक", "ओस्केनी", "ब्रुलहावन", "इद्रिसान"],
        "{} में आज सोने का भाव",
        "{} के बाजार में आज सोने की कीमत {n} रुपये बढ़ गई।",
    ),
}
RELEASES = {
    "en": (
        ["garden hose", "dental floss", "ceramic tile", "bicycle helmet", "oat biscuit"],
        "Sales of {0} products to pass {1} million by {3}",
        "Demand for {0} products should climb {2} percent a year and pass {1} million dollars by "
        "{3}, a survey of suppliers finds. The survey ranks the leading {0} makers, compares their "
        "prices in each region and lists the risks for investors. A free chapter is available.",
    ),
    "es": (
        ["mangueras", "cepillos dentales", "azulejos", "cascos ciclistas", "galletas integrales"],
        "Las ventas de {0} superarán los {1} millones en {3}",
        "La demanda de {0} subirá un {2} por ciento al año y superará los {1} millones de euros en "
        "{3}, según una encuesta a proveedores. El estudio clasifica a los fabricantes de {0}, "
        "compara sus precios por regiones y enumera los riesgos para los inversores.",
    ),
}
UPDATES = {
    "en": (
        ["Landslide kills 4 near Tarnwick", "Death toll climbs to 11 as rescuers dig through mud"],
        "At least {} people died when a hillside gave way near Tarnwick on Friday, police said. "
        "Mud buried a row of cottages and the road to Velmora after a week of rain. Rescuers with "
        "dogs were searching for {} missing residents, and the school was opened as a shelter.",
    ),
    "es": (
        ["Un alud deja 4 muertos en Tarnwick", "Suben a 11 las víctimas mientras sigue el rescate"],
        "Al menos {} personas murieron el viernes al ceder una ladera en Tarnwick, dijo la "
        "policía. El barro sepultó varias casas y la carretera de Velmora tras una semana de "
        "lluvia. Los bomberos buscan con perros a {} vecinos, y la escuela sirve de refugio.",
    ),
}
FLOOD = [
    ("River Osk bursts its banks at Tarnwick", "Floodwater from the Osk filled Tarnwick's market."),
    (
        "Tarnwick counts cost of flood",
        "Shopkeepers in Tarnwick pumped out cellars as the Osk fell.",
    ),
    (
        "Flood shuts Tarnwick schools",
        "The Osk is still high, and the market in Tarnwick is closed.",
    ),
]
OTHER_FLOOD = [
    (
        "River Idris bursts its banks at Velmora",
        "Floodwater from the Idris filled Velmora's square.",
    ),
    ("Velmora families rescued from flood", "Boats reached homes in Velmora as the Idris rose."),
    ("Flood cuts road to Velmora", "The Idris swept away a bridge, leaving Velmora isolated."),
]
PAINTING = [
    (
        "Thieves take Brulhaven portrait",
        "A portrait by Anka Oskeny was stolen from Brulhaven museum.",
    ),
    (
        "Museum theft baffles police",
        "The Oskeny portrait vanished from Brulhaven museum overnight.",
    ),
    (
        "Reward offered for Oskeny portrait",
        "The museum in Brulhaven wants its stolen painting back.",
    ),
]
ROUNDUP = Document(
    "roundup",
    "Your Friday briefing",
    "The market in Tarnwick is under water after the river Osk flooded. "
    "Police are hunting thieves who stole an Oskeny portrait from the museum at Brulhaven.",
    START,
)


def reports(name, fields):
    return [Document(f"{name}{i}", *both, START, lang="en") for i, both in enumerate(fields)]


@pytest.fixture(params=[0, 300], ids=["alone", "after others"])
def desk(request):
    desk = Desk(language="en")
    desk.feed([article(f"other{number}-", 0) for number in range(request.param)])
    return desk


def told(desk):
    return [story for story in desk.stories() if not story[0].startswith("other")]


@pytest.mark.parametrize("kind", TEMPLATES)
def test_one_wording_about_different_names_makes_no_story(desk, kind):
    code, names, *fields = TEMPLATES[kind]
    desk.trickle(
        Document(name, *(f.format(name, n=5 + i % 3) for f in fields), START, lang=code)
        for i, name in enumerate(names)
    )
    assert told(desk) == [[name] for name in sorted(names)]


@pytest.mark.parametrize("news", ["临江市中心医院发生火灾", "南港国际机场宣布关闭"])
def test_chinese_headlines_that_differ_only_in_their_endings_are_no_template(desk, news):
    endings = "警方表示正在调查原因", "警方继续调查"
    desk.trickle(
        Document(str(i), f"{news} {ending}", "", START, lang="zh")
        for i, ending in enumerate(endings)
    )
    assert told(desk) == [["0", "1"]]


@pytest.mark.parametrize("feed", [Desk.feed, Desk.trickle])
@pytest.mark.parametrize("code", RELEASES)
def test_releases_on_different_subjects_in_one_wording_make_no_story(desk, code, feed):
    subjects, *fields = RELEASES[code]
    releases = []
    for i, subject in enumerate(subjects):
        texts = (field.format(subject, 140 + 73 * i, 3 + i, 2031 + i % 2) for field in fields)
        releases.append(Document(f"release{i}", *texts, START, lang=code))
    feed(desk, releases)
    assert told(desk) == [[release.id] for release in releases]


@pytest.mark.parametrize("feed", [Desk.feed, Desk.trickle])
@pytest.mark.parametrize("code", UPDATES)
def test_a_copy_with_a_new_title_and_toll_stays_with_its_report(desk, code, feed):
    titles, text = UPDATES[code]
    first = Document("first", titles[0], text.format(4, 20), START, lang=code)
    update = Document("update", titles[1], text.format(11, 13), START + timedelta(0.2), lang=code)
    feed(desk, [first, update])
    assert told(desk) == ids([first, update])


def test_two_events_of_one_kind_on_one_day_are_two_stories(desk):
    one, other = reports("osk", FLOOD), reports("idris", OTHER_FLOOD)
    desk.trickle(report for pair in zip(one, other, strict=True) for report in pair)
    assert told(desk) == ids(one, other)


@pytest.mark.parametrize("feed", [Desk.feed, Desk.trickle])
@pytest.mark.parametrize("place", [0, 3, 6])
def test_a_roundup_in_its_own_words_is_in_both_stories_whenever_it_comes(desk, place, feed):
    flood, painting = reports("flood", FLOOD), reports("painting", PAINTING)
    stream = flood + painting
    feed(desk, [*stream[:place], ROUNDUP, *stream[place:]])
    assert told(desk) == ids([*flood, ROUNDUP], [*painting, ROUNDUP])


def edges_of(desk, name):
    rows = desk.engine.rows()
    return np.frombuffer(rows.vertices[rows.articles[name].vertex].edges, "<i4").reshape(-1, 2)


def test_the_edges_of_a_roundup_decay():
    weights = []
    for days in (0, 2):
        desk = Desk()
        desk.feed(reports("flood", FLOOD) + reports("painting", PAINTING))
        desk.feed([replace(ROUNDUP, published_at=START + timedelta(days))])
        weights.append(edges_of(desk, "roundup")[:, 1] / WEIGHT_SCALE)
    assert len(weights[0]) == len(weights[1]) == 2
    assert (weights[1] < weights[0]).all()


def test_roundups_fill_no_match_past_the_bound_on_degree():
    desk, bound = Desk(), Recipe.of(Desk().engine.settings).matching.max_degree
    ferry = article("ferry", 0)
    desk.feed([ferry])
    for number in range(bound + 20):
        other = article(f"topic{number}-", 0)
        desk.feed([other, Document(f"roundup{number}", text=f"{ferry.text}. {other.text}")])
    vertices = desk.engine.rows().vertices.values()
    to_ferry = [
        row.roundup
        for row in vertices
        if row.serial - 1 in np.frombuffer(row.edges, "<i4")[::2].tolist()
    ]
    assert any(to_ferry)
    assert len(to_ferry) <= bound


@pytest.mark.parametrize(("window", "stories"), [(7, 2), (30, 1), (365, 1)])
def test_time_passes_more_slowly_in_a_longer_window(window, stories):
    desk, [first, second, _] = Desk(window=timedelta(window)), reports("flood", FLOOD)
    desk.trickle([first, replace(second, published_at=START + timedelta(window * 0.45 + 5))])
    assert len(desk.stories()) + len(desk.stories("closed")) == stories


@pytest.mark.parametrize(
    ("lang", "title", "text", "names"),
    [
        (
            "en",
            "",
            "On Monday a ship left Port Avery for the New Harbour.",
            {"Port Avery", "New Harbour"},
        ),
        ("en", "GOLD STAR SHARES FALL", "Shares in Gold Star fall as sales slow.", {"Gold Star"}),
        ("en", "Fire Hits School In Tarnwick", "", {"Tarnwick"}),
        ("en", "Fire closes school in Tarnwick - Daily Post", "", {"Tarnwick"}),
        ("de", "", "Ein starker Sturm hat die Brücke in Bad Oskeny zerstört.", {"Bad Oskeny"}),
        ("hi", "", "आज वेलमोरा में भारी बारिश हुई।", {"वेलमोरा"}),
    ],
)
def test_a_vertex_keeps_its_names_whole(lang, title, text, names):
    [vertex] = Desk().feed([Document("a", title, text, lang=lang)]).rows.vertices.values()
    assert set(vertex.names.split("|")) == names


def test_the_background_is_small_and_seldom_written():
    desk, written = Desk(), []
    for hour in range(24 * 21):
        rows = desk.feed(articles(f"topic{hour}-", 2, hour / 24)).rows
        written += [rows.learned[ROW]] if ROW in rows.learned else []
    assert 4 <= len(written) <= 16
    assert written[-1] == desk.engine.rows().learned[ROW]
    assert max(map(len, written)) < 100_000


@pytest.mark.parametrize("feed", [Desk.feed, Desk.trickle])
@pytest.mark.parametrize("count", [5, 12, 40])
def test_reports_that_are_all_moderately_alike_make_one_story(count, feed):
    desk, fire = Desk(language="en"), []
    for n in range(count):
        words = random.Random(n).sample(vocabulary("fire"), 14) + vocabulary(f"own {n}", 10)
        fire.append(article("fire", n, text=" ".join(words), source=f"Paper {n}"))
    feed(desk, fire)
    assert desk.stories() == ids(fire)
