import os
import sys

import httpx
import pytest
from fastapi.testclient import TestClient

from imgrove import Library
from imgrove.web.routes.views import on_grid
from imgrove.web.server import create_app

from helpers import serving


def connect(library):
    return TestClient(create_app(library, "secret"), base_url="http://127.0.0.1/secret/api")


@pytest.fixture
def client(shapes):
    shapes.cluster(4)
    return connect(shapes)


def test_only_the_secret_address_on_loopback_answers(client):
    assert client.get("clusters").status_code == 200
    for path in ("/", "/api/overview", "/wrong/api/images/0/thumbnail", "/docs"):
        assert client.get("http://127.0.0.1" + path).status_code == 404
    assert client.get("clusters", headers={"Host": "example.org"}).status_code == 400


@pytest.mark.parametrize(
    ("route", "body", "message"),
    [
        ("correct", {"belongs": {"7": [1]}}, "no cluster 7"),
        ("correct", {"belongs": {"0": [10**30]}}, "no image"),
        ("correct", {"belongs": "x"}, "belongs"),
        ("rename", {"cluster": 0, "name": "x" * 201}, "1 to 200"),
        ("audit", {"version": 0, "right": [1], "wrong": []}, "has changed"),
        ("cards?grouping=other", {"besides": []}, "no grouping 'other'"),
        ("groupings", {"name": "default"}, "already"),
        ("export", {"destination": "a\0b"}, "path"),
    ],
)
def test_bad_requests_say_why(client, route, body, message):
    response = client.post(route, json=body)
    assert response.status_code in (400, 422)
    assert message in response.json()["detail"]


def test_the_page_and_python_see_each_others_rounds(client, shapes):
    client.post("correct", json={"belongs": {"2": [0, 1]}})
    assert shapes.grouping().confirmed().tolist() == [0, 1]
    shapes.grouping().rename(2, "from Python")
    assert client.get("clusters").json()["clusters"][2]["name"] == "from Python"


@pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse such names")
def test_a_name_that_is_not_unicode(folder):
    odd = min(folder.iterdir()).rename(folder / os.fsdecode(b"0\xff.png"))
    library = Library.open(folder)
    library.update()
    image = library.nearest(odd)[0].id
    assert connect(library).get(f"images/{image}").json()["paths"] == [str(odd)]


def test_prototypes_keep_their_places_and_never_overlap():
    side, cells = on_grid([(0, 0)] * 30 + [(9, 0), (0, 9)])
    assert len(set(map(tuple, cells))) == 32
    assert cells[30:] == [[side - 1, 0], [0, side - 1]]


def test_marks_never_reach_a_replacement(client, shapes):
    route = f"correct?identity={client.get('clusters').json()['identity']}"
    replacement = shapes.cluster(3)
    for _ in range(2):
        assert "replaced" in client.post(route, json={"belongs": {"0": [1]}}).json()["detail"]
    assert replacement.rounds == 0


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Origin": "http://127.0.0.1"}, 200),
        ({"Origin": "http://127.0.0.1:9"}, 403),
        ({"Origin": "http://example.org"}, 403),
        ({"Origin": "null"}, 403),
        ({"Host": "example.org", "Origin": "http://example.org"}, 400),
        ({"Host": "["}, 400),
        ({"Content-Length": str(1 << 30)}, 413),
        ({"Transfer-Encoding": "chunked"}, 411),
    ],
)
def test_other_pages_and_large_requests_change_nothing(client, shapes, headers, status):
    response = client.post("correct", json={"belongs": {"0": [1]}}, headers=headers)
    assert (response.status_code, shapes.grouping().rounds) == (status, int(status == 200))
    assert "default-src 'self'" in response.headers["Content-Security-Policy"]
    assert "Access-Control-Allow-Origin" not in response.headers


def test_files_are_served_by_id_only(client, shapes):
    assert client.get("images/0/picture").headers["content-type"] == "image/jpeg"
    for path in (
        "images/..%2F..%2Flibrary.sqlite/picture",
        "images/999/picture",
        "../%2e%2e/server.py",
    ):
        assert client.get(path).status_code in (400, 404, 422)


def test_the_server_is_on_loopback_and_needs_its_token(shapes):
    with serving("serve", "--store", shapes.store, "--allow-host", "Hub.test") as address:
        root = httpx.URL(address)
        assert (root.host, len(root.path) > 20) == ("127.0.0.1", True)
        assert httpx.get(root.join("api/overview"), headers={"Host": "hub.test"}).status_code == 200
        assert httpx.get(root.join("/api/overview")).status_code == 404
