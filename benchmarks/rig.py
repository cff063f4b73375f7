"""A clip as an endless live stream, into a graph with the recorder and every bridge."""

import sys
import tempfile
from collections.abc import Iterator
from contextlib import closing, contextmanager
from itertools import cycle
from pathlib import Path

import cv2

from gazeflow import launch, wire
from gazeflow.capture.stored import open_stored

sys.path.append(str(Path(__file__).parents[1] / "tests" / "support"))
from footage import Camera, streaming


@contextmanager
def everything(clip: str, profile: str) -> Iterator[tuple[launch.Launch, Camera, Path]]:
    """Yield the run, its camera, and the folder above its recording."""
    jpegs = [cv2.imencode(".jpg", p)[1].tobytes() for _, p in open_stored(Path(clip)).frames]
    graph = str(Path(__file__).with_name("everything.yaml"))
    with streaming(cycle(jpegs + jpegs[::-1])) as camera, tempfile.TemporaryDirectory() as folder:
        options = launch.options([f"record.folder={folder}"], camera.url, profile)
        with closing(launch.Launch(graph, wire.spare_port(), options)) as run:
            run.wait_until_ready()
            yield run, camera, Path(folder)
