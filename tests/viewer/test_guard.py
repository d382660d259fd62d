import socket
from pathlib import Path
from urllib.parse import urlsplit

import psutil
import pytest

from tests.viewing import WHOLE, serving

ADD = '{"kind": "add", "viewed": "a"}'


@pytest.fixture(scope="module")
def viewer(finished):
    with serving(finished / "out") as client:
        yield client
    assert not (finished / "out" / "marks").exists()


def test_it_listens_on_the_loopback_address_alone(viewer):
    port = urlsplit(viewer.address).port
    sockets = [each for each in psutil.Process().net_connections() if each.laddr.port == port]
    assert {(each.family, each.laddr.ip) for each in sockets} == {(socket.AF_INET, "127.0.0.1")}


def test_nothing_is_served_without_the_secret(viewer):
    secret = urlsplit(viewer.address).path.strip("/")
    for path in "/", "/api/status", "/main.js", f"/{secret[:-1]}/", f"/{secret}x/", "/%C2%B5/":
        code, _, body = viewer.request(path)
        assert (code, secret.encode() in body) == (403, False)
    assert viewer.request("")[0] == 200


def test_the_browser_gets_an_address_that_works_once(viewer):
    path = urlsplit(viewer.server.single_use_address()).path
    assert viewer.request(path)[1]["location"] == urlsplit(viewer.address).path
    assert viewer.request(path)[0] == 403


@pytest.mark.parametrize(
    "headers",
    [
        {"Host": "example.test"},
        {"Host": "127.0.0.1.example.test"},
        {"Host": "localhost:80@example.test"},
        {"Origin": "http://example.test"},
        {"Origin": "http://127.0.0.1:1"},
        {"Origin": "null"},
    ],
)
def test_other_hosts_and_origins_are_refused(viewer, headers):
    assert viewer.request("api/edit", ADD, headers)[0] == 403


def test_a_tunnel_may_end_at_another_port(viewer):
    headers = {"Host": "localhost:9000", "Origin": "http://localhost:9000"}
    assert viewer.request("api/status", None, headers)[0] == 200


def test_a_request_must_be_small_and_say_how_small(viewer):
    assert viewer.request("api/edit", "", {"Content-Length": str(2**30)})[0] == 413
    assert viewer.request("api/edit", "", {"Transfer-Encoding": "chunked"})[0] == 411


def test_only_the_page_and_the_images_of_the_run_are_served(viewer, finished):
    for path in "../session.py", "%2e%2e/session.py", "shared/../report.html", "run.json":
        assert viewer.request(path)[0] == 404
    for name in "../in/a", str(Path(finished, "in", "a.png")):
        assert "has no image" in viewer.get("pixels", 400, image=name, **WHOLE)


def test_the_page_may_load_nothing_from_elsewhere(viewer):
    assert "default-src 'self'" in viewer.request("")[1]["content-security-policy"]


@pytest.mark.parametrize(
    "wrong",
    [{"right": 193}, {"top": -1}, {"top": 96}, {"step": 3}, {"bands": "1"}, {"black": "nan"}],
)
def test_a_wrong_window_gets_a_message(viewer, wrong):
    assert viewer.get("pixels", 400, image="a", **WHOLE | wrong)


def test_a_wrong_edit_gets_a_message(viewer):
    assert viewer.request("api/edit", "{")[0] == 400
    assert "path" in viewer.edit("stroke", 400, name="class 1", path=[[1e99, 0]], radius=1)
    assert "colour" in viewer.edit("recolour", 400, name="class 1", colour="url(x)")
    assert "no class called" in viewer.stroke("class 7", 5, code=400)
    for name in "unknown", "Unmarked", " ", "class 9", "a\0b":
        assert "another name" in viewer.edit("rename", 400, name="class 1", to=name)
