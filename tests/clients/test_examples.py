"""The page is in test_websocket.py, and the PsychoPy trial in test_psychopy.py."""

import re
import shutil
import subprocess
import sys
from contextlib import closing
from importlib.util import find_spec
from urllib.parse import urlsplit

import pytest

from .conftest import EXAMPLES

PYTHON = sys.executable, "-u"


def printed(pattern, *command, env=None):
    """Run an example until it prints a line that matches, and return the match."""
    with subprocess.Popen(list(map(str, command)), stdout=-1, text=True, env=env) as example:
        try:
            return next(filter(None, (re.match(pattern, line) for line in example.stdout)), None)
        finally:
            example.kill()


AT_A_TARGET = r"gaze at (0.25, 0.50|0.75, 0.25)"


@pytest.mark.parametrize("name", ["raw_zmq.py", "print_gaze.py", "events_asyncio.py"])
def test_python_prints_the_gaze(run, name):
    assert printed(AT_A_TARGET, *PYTHON, EXAMPLES / name, run.port)


@pytest.mark.skipif(not shutil.which("node"), reason="needs Node.js on the PATH")
def test_node_prints_the_gaze(run):
    port = urlsplit(run.addresses["websocket"]).port
    assert printed(
        AT_A_TARGET, "node", "--experimental-websocket", EXAMPLES / "print_gaze.mjs", port
    )


@pytest.mark.skipif(not find_spec("pynput"), reason="needs pynput")
def test_the_mouse_clicks_where_the_gaze_dwells(run, display):
    from Xlib import X
    from Xlib.display import Display

    with closing(Display(display["DISPLAY"])) as screen:
        screen.screen().root.change_attributes(event_mask=X.ButtonPressMask)
        screen.sync()
        assert printed("click", *PYTHON, EXAMPLES / "gaze_mouse.py", run.port, env=display)
        click = screen.next_event()
    assert (click.root_x, click.root_y) == pytest.approx((250, 400), abs=10)
