"""A real viewer in a thread of this process, and a client that talks to it as the page does."""

import http.client
import json
import threading
import time
import zlib
from contextlib import closing, contextmanager
from pathlib import Path
from urllib.parse import urlencode, urlsplit

import numpy as np
import tifffile

from gabor_legion.batch.resources import Resources
from gabor_legion.viewer.server import Server
from gabor_legion.viewer.session import Session
from tests.commands import wait_for

HEIGHT, WIDTH = 96, 192
WHOLE = {"top": 0, "left": 0, "bottom": HEIGHT, "right": WIDTH}
THIRDS = 32, 96, 160
"""A column in the middle of each texture."""
INTERIORS = np.s_[:, 0:58], np.s_[:, 70:122], np.s_[:, 134:192]
"""Each texture, but for the six pixels next to another."""


def picture(seed):
    """Fine upright stripes, coarse level ones and noise, side by side."""
    rows, columns = np.mgrid[:HEIGHT, :WIDTH]
    noise = np.random.default_rng(seed).normal(size=(HEIGHT, WIDTH))
    waves = np.choose(columns // 64, [np.sin(1.2 * columns), np.sin(0.6 * rows), 0.6 * noise])
    return (128 + 60 * waves + 5 * noise).clip(0, 255).astype(np.uint8)


def classes_of_textures(class_map):
    """The class that covers 99% of each texture's interior, or None where no class does."""
    counts = [np.bincount(class_map[interior].ravel()) for interior in INTERIORS]
    return [int(each.argmax()) if each.max() >= 0.99 * each.sum() else None for each in counts]


def saved(path):
    return tifffile.imread(path)


class Client:
    def __init__(self, address):
        self.address = address

    def request(self, path, body=None, headers=()):
        """The status, the headers and the body. A path from / is not below the secret."""
        own = urlsplit(self.address)
        path = path if path.startswith("/") else own.path + path
        with closing(http.client.HTTPConnection(own.netloc)) as connection:
            connection.request("GET" if body is None else "POST", path, body, dict(headers))
            response = connection.getresponse()
            return response.status, response.headers, response.read()

    def get(self, route, code=200, **query):
        return _decoded(code, *self.request(f"api/{route}?{urlencode(query)}"))

    def post(self, route, code=200, **fields):
        return _decoded(code, *self.request(f"api/{route}", json.dumps(fields)))

    def edit(self, kind, code=200, viewed="a", **fields):
        return self.post("edit", code, kind=kind, viewed=viewed, **fields)

    def stroke(self, name, column, **more):
        """Down the middle of a column."""
        path = [[column + 0.5, 20.5], [column + 0.5, 75.5]]
        return self.edit("stroke", name=name, path=path, radius=2.5, **more)

    def numbers(self, route, image="a"):
        encoded = self.get(route, image=image, **WHOLE)
        return np.frombuffer(zlib.decompress(encoded), "<u2").reshape(HEIGHT, WIDTH)

    def apply(self):
        self.post("apply")
        # Each request holds Python's lock, so asking often would slow the run down.
        wait_for(lambda: time.sleep(0.05) or not self.get("status")["progress"])
        status = self.get("status")
        assert not status["failed"], status["outcome"]
        return status


def _decoded(expected, code, headers, body):
    assert code == expected, body
    if headers["content-type"].startswith("text/"):
        return body.decode()
    return json.loads(body) if headers["content-type"] == "application/json" else body


@contextmanager
def serving(out):
    with closing(Session(Path(out).absolute(), Resources(jobs=1))) as session:
        server = Server(session)
        thread = threading.Thread(target=server.run)
        thread.start()
        try:
            client = Client(server.address)
            client.server = server
            yield client
        finally:
            server.stop()
            thread.join()
