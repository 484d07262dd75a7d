"""A parameter that a route does not take is refused, so no answer passes for filtered."""

import re

import httpx
import pytest

from consumer.web.edit_routes import Editing
from tests.web.stored_stream import story


def test_every_route_of_the_api_refuses_an_unknown_parameter(stored, serving):
    stored.write(*story("news"))
    with (
        serving(stored.redis, editing=Editing("sesame", None)) as url,
        httpx.Client(
            base_url=url, headers={"authorization": "Bearer sesame"}, trust_env=False
        ) as client,
    ):
        paths = client.get("/openapi.json").json()["paths"]
        routes = [(method, path) for path in paths if "/api/" in path for method in paths[path]]
        assert len(routes) > 15
        for method, path in routes:
            answer = client.request(method, re.sub(r"{.*?}", "news", path) + "?colour=red")
            assert answer.status_code == 422, path
            assert "no parameter 'colour'" in answer.json()["detail"]
        assert client.get("/healthz?verbose").status_code == 200


@pytest.mark.parametrize(
    ("path", "ending"),
    [
        ("/documents/a?q=ferry", "'q'. It takes none."),
        ("/stories/a?limit=1", "'limit'. It takes none."),
        ("/edits?Limit=1", "'Limit'; the nearest is `limit`. It takes `limit`, `story`, `undone`."),
        ("/search?query=ferry", "'query'; the nearest is `q`."),
        ("/feed?q=ferry&language=de", "'language'; the nearest is `lang`."),
    ],
)
def test_the_refusal_names_what_the_route_takes(api, path, ending):
    assert ending in api.get(path).json()["detail"]
