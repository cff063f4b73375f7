"""Test pictures: NASA's public-domain photograph of Eileen Collins, moved about."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from fractions import Fraction
from functools import cache
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import av
import cv2
import numpy as np
from skimage.data import astronaut

EYES_PX = np.array([(203.5, 101.0), (246.5, 103.5)])  # in the photograph


@cache
def _portrait():
    return astronaut()[:230, 130:320, ::-1].copy()


def placing(x=320, y=200, scale=1.6, turn_deg=0):
    """Return the affine map that puts the point between the photograph's eyes at x, y."""
    middle = EYES_PX.mean(axis=0)
    affine = cv2.getRotationMatrix2D(middle, -turn_deg, scale)
    affine[:, 2] += (x, y) - middle
    return affine


def eyes_px(affine):
    return EYES_PX @ affine[:, :2].T + affine[:, 2]


def scene(*placings, size=(640, 480)):
    image = np.full((size[1], size[0], 3), 110, np.uint8)
    for affine in placings:
        shifted = np.column_stack([affine[:, :2], affine @ (130, 0, 1)])
        cv2.warpAffine(_portrait(), shifted, size, image, borderMode=cv2.BORDER_TRANSPARENT)
    return image


def swaying(count):
    return [scene(placing(320 + 40 * np.sin(n / 9), turn_deg=n / 9)) for n in range(count)]


def write_video(path, frames, times_ms=None, rotation_deg=0, **options):
    times_ms = times_ms or [round(n * 1000 / 30) for n in range(len(frames))]
    with av.open(f"file:{path}", "w", options=options) as container:
        stream = container.add_stream("mpeg4", 30, time_base=Fraction(1, 1000), bit_rate=4_000_000)
        stream.codec_context.height, stream.codec_context.width = frames[0].shape[:2]
        if rotation_deg:
            stream.set_display_rotation(rotation_deg)
        for pixels, t_ms in zip(frames, times_ms, strict=True):
            frame = av.VideoFrame.from_ndarray(np.ascontiguousarray(pixels), "bgr24")
            frame.pts, frame.time_base = t_ms, Fraction(1, 1000)
            container.mux(stream.encode(frame))
        container.mux(stream.encode())
    return path


class Camera:
    """What the stream shows: pixels, a JPEG, or an iterator of JPEGs.

    With no bytes it stalls, and with None it hangs up.
    """

    def __init__(self, picture):
        self.picture, self.url = picture, ""


@contextmanager
def streaming(picture):
    """Serve MJPEG on loopback, as a network camera does."""
    camera = Camera(picture)

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            with suppress(OSError):
                self.send_response(200)
                if self.path == "/site":
                    self.end_headers()
                    self.wfile.write(b"<!doctype html>Another site.")
                    return
                self.send_header("Content-Type", "multipart/x-mixed-replace; boundary=frame")
                self.end_headers()
                while (shown := camera.picture) is not None:
                    shown = next(shown) if isinstance(shown, Iterator) else shown
                    jpeg = shown if isinstance(shown, bytes) else cv2.imencode(".jpg", shown)[1]
                    head = f"--frame\r\nContent-Type: image/jpeg\r\nContent-Length: {len(jpeg)}"
                    if len(jpeg):
                        self.wfile.write(head.encode() + b"\r\n\r\n" + bytes(jpeg) + b"\r\n")
                    time.sleep(-time.perf_counter() % (1 / 30))

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        camera.url = f"http://127.0.0.1:{server.server_port}/video"
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield camera
        finally:
            camera.picture = None
            server.shutdown()
