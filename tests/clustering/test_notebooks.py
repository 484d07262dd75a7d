"""Data frames into a Clusterer and out of it, tables, and pickles."""

import pickle
from datetime import UTC, datetime

import msgspec
import numpy as np
import pandas
import polars
import pytest

from clustering import Clusterer
from consumer.cli.commands.demo import SAMPLE

NEWS = [msgspec.json.decode(line) for line in SAMPLE.read_bytes().splitlines()]
PANDAS = pandas.DataFrame(NEWS)
DATED = PANDAS.assign(published_at=pandas.to_datetime(PANDAS.published_at))


def clustered(documents, **options):
    clusterer = Clusterer()
    clusterer.add(documents, **options)
    return clusterer


@pytest.mark.parametrize(
    "frame",
    [
        PANDAS,
        PANDAS.convert_dtypes().assign(lang=pandas.NA, vector=np.nan, received_at=pandas.NaT),
        DATED.set_index(["id", "published_at"]),
        DATED.assign(published_at=DATED.published_at.dt.tz_convert("Asia/Colombo")),
        DATED.assign(published_at=DATED.published_at.dt.strftime("%d/%m/%Y %H:%M:%S")),
        PANDAS.rename(columns={"published_at": "Published At", "title": "TITLE"}),
        PANDAS.rename(columns={"published_at": "date_publish", "text": "maintext"}),
        polars.DataFrame(NEWS),
        polars.from_pandas(DATED).lazy(),
    ],
    ids=[
        "strings",
        "nullable",
        "index",
        "zone",
        "day-first",
        "spelled",
        "export",
        "polars",
        "lazy",
    ],
)
def test_a_frame_gives_the_stories_of_its_rows(frame):
    assert clustered(frame, date_order="dmy").stories() == clustered(NEWS).stories()


def test_fields_and_dates_are_read_as_the_commands_read_them():
    frame = pandas.DataFrame({"title": ["Owl", "Hawk"], "day": ["01/02/2026", "13/02/2026"]})
    with pytest.warns(UserWarning, match=r"fields=\{'published_at': 'day'\}"):
        clustered(frame)
    fields = {"published_at": "day"}
    assert {one.published_at.month for one in clustered(frame, fields=fields).memberships()} == {2}
    with pytest.raises(ValueError, match="say which with date_order='dmy' or date_order='mdy'"):
        clustered(frame[:1], fields=fields)


def test_numpy_values():
    row = {"id": np.int64(0), "title": np.str_("Owl"), "published_at": np.datetime64(0, "ns")}
    clusterer = Clusterer("semantic", model=None)
    clusterer.add([row | {"vector": np.ones(4, np.float32)}])
    (member,) = clusterer.memberships()
    assert (member.id, member.published_at) == ("0", datetime(1970, 1, 1, tzinfo=UTC))


@pytest.mark.parametrize("kind", ["to_pandas", "to_polars"])
def test_stories_and_memberships_as_frames(kind):
    clusterer = clustered(NEWS)
    stories, memberships = (
        getattr(rows, kind)() for rows in (clusterer.stories(), clusterer.memberships())
    )
    expected = [(s.cluster_id, member.id) for s in clusterer.stories() for member in s.members]
    listed = zip(stories["cluster_id"], stories["members"], strict=True)
    assert [(name, id_) for name, ids in listed for id_ in ids] == expected
    assert list(zip(memberships["cluster_id"], memberships["id"], strict=True)) == expected
    assert memberships["primary"].sum() == len(NEWS)
    assert memberships["published_at"].min() == DATED.published_at.min()
    assert list(getattr(Clusterer().stories(), kind)().columns) == list(stories.columns)


def test_stories_are_still_a_list():
    stories = clustered(NEWS).stories()
    assert msgspec.to_builtins(stories) == msgspec.to_builtins(list(stories))
    assert msgspec.json.encode(stories) == msgspec.json.encode(list(stories))
    assert pickle.loads(pickle.dumps(stories)).to_polars().equals(stories.to_polars())


def test_a_table_shows_text_as_text():
    table = clustered([{"id": "<i>", "title": "Beware the <script>alert(1) tag"}])._repr_html_()
    assert "<th>headline</th>" in table
    assert "<td>Beware the &lt;script&gt;alert(1) tag</td>" in table
    assert "<i>" not in table


@pytest.mark.parametrize("profile", ["news", "paper"])
def test_a_pickled_clusterer_goes_on_identically(profile):
    kept, thawed = Clusterer(profile), Clusterer(profile)
    for start in range(0, len(NEWS), 7):
        thawed = pickle.loads(pickle.dumps(thawed))
        assert thawed.add(NEWS[start : start + 7]) == kept.add(NEWS[start : start + 7])
        assert thawed.retract(NEWS[start // 2]["id"]) == kept.retract(NEWS[start // 2]["id"])
    assert thawed.stories() == kept.stories()
