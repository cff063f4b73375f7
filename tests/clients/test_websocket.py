import json
import shutil

import pytest
from playwright.sync_api import expect, sync_playwright
from websockets.exceptions import ConnectionClosed, InvalidStatus
from websockets.sync.client import connect

import gazeflow
from gazeflow.bridges.websocket import WebSocketServer

from .conftest import AWKWARD

CHROMIUM = next(filter(None, map(shutil.which, ("chromium", "google-chrome"))), None)
expect.set_options(timeout=30_000)


@pytest.mark.skipif(not CHROMIUM, reason="needs Chromium on the PATH")
def test_the_example_page_works_from_a_listed_origin_and_from_no_other(run, site):
    path = f"{site}/gaze_dot.html?port={run.addresses['websocket'].split(':')[-1].strip('/')}"
    with sync_playwright() as playwright, gazeflow.connect("marker", port=run.port) as tracker:
        page = playwright.chromium.launch(executable_path=CHROMIUM).new_page()
        page.goto(f"http://127.0.0.1:{path}")
        page.wait_for_function("Math.abs(parseFloat(dot.style.left) - 25) < 1")
        page.click("#note")
        assert tracker.receive().text == "click"
        tracker.mark(AWKWARD)
        page.wait_for_function("(text) => note.textContent === text", arg=AWKWARD)

        page.goto(f"http://localhost:{path}")
        expect(page.locator("#note")).to_contain_text("No graph serves")
        # Nor can that page get a command through to the Open Gaze port.
        post = "(url, body) => fetch(url, {method: 'POST', mode: 'no-cors', body})"
        body = '\r\n<SET ID="USER_DATA" VALUE="foreign" />\r\n'
        url = f"http://{run.addresses['opengaze']}/"
        assert (
            page.evaluate(f"(a) => ({post})(...a).catch(() => 'closed')", [url, body]) == "closed"
        )
        tracker.mark("own")
        assert [tracker.receive().text for _ in range(2)] == [AWKWARD, "own"]


def test_wrong_requests_get_an_error_or_a_closed_connection(run):
    url = run.addresses["websocket"]
    with connect(f"{url}?topics=marker", proxy=None) as peer:
        for text, words in [
            ("{", "A request is JSON"),
            (b"\xff", "A request is JSON"),
            ('{"id": 1, "command": "record_start"}', "not among"),
            ('{"id": 1, "command": "marker"}', "takes `text`"),
        ]:
            peer.send(text)
            assert words in json.loads(peer.recv())["error"]
        with pytest.raises(ConnectionClosed):
            peer.send("x" * 2_000_000)
            peer.recv()
    for query, origin, status in [("?topics=status", None, "404"), ("", "null", "403")]:
        with (
            pytest.raises(InvalidStatus, match=status),
            connect(url + query, origin=origin, proxy=None),
        ):
            pass


@pytest.mark.parametrize("origin", ["*", "null", "localhost:8000", "http://localhost/page.html"])
def test_only_single_origins_can_be_listed(origin):
    with pytest.raises(gazeflow.UserError, match="not one origin"):
        WebSocketServer(0, 1, [origin], [], [])
