"""Render people at their screens, and cut their eyes as the live pipeline does."""

import math
from collections.abc import Iterator
from dataclasses import replace
from functools import cache
from itertools import chain, islice

import cv2
import numpy as np
from numpy.typing import NDArray

from gazeflow.messages import Head
from gazeflow.participant import Look, Monitor, Person, Renderer, Scene
from gazeflow.participant.renderer import EYES_MM
from gazeflow.participant.vectors import Image
from gazeflow.vision.eyes import PATCH_HEIGHT, PATCH_WIDTH, cut_patches
from gazeflow.vision.lens import Pinhole
from gazeflow.vision.network import view_of
from gazeflow.vision.pose import head_pose, position_mm
from gazeflow.vision.tracker import FaceTracker

FIRST_UNSEEN_SEED = 1_000_000  # training draws its people from below this
POSTURES, LOOKS = 4, 4
FRAMES = POSTURES * LOOKS  # of each person
SAMPLE = np.dtype(
    [
        ("patches", np.uint8, (2, PATCH_HEIGHT, PATCH_WIDTH, 3)),
        ("nose", np.float32, 2),  # as the pipeline estimates it; see `view_of`
        ("gaze", np.float32, 2),  # the truth, as tangents in the same axes
        ("skin_tone", np.float32),
        ("glasses", np.bool_),
    ]
)
Samples = NDArray[np.void]

_tracker = cache(FaceTracker)


def render_person(seed: int) -> Samples:
    """Return (1, FRAMES) samples, or (0, FRAMES) if the face is too often missed."""
    rng = np.random.default_rng([seed, 7])
    renderer = Renderer(_random_person(seed, rng), _random_desk(rng))
    postures = (_posture(renderer, rng) for _ in range(2 * POSTURES))
    samples = list(islice(chain.from_iterable(postures), FRAMES))
    return np.array(samples if len(samples) == FRAMES else [], SAMPLE).reshape(-1, FRAMES)


def _random_person(seed: int, rng: np.random.Generator) -> Person:
    """Draw the hard cases more often than they occur: narrow eyes, and lenses that glare."""
    person = Person.random(seed)
    lids, glasses = person.lids, person.glasses
    if rng.random() < 0.2:
        lids = lids._replace(upper_mm=rng.uniform(1.2, 3), lower_mm=rng.uniform(3.2, 5))
    if glasses and rng.random() < 0.3:  # a blue-light filter, which mirrors the screen
        blue = rng.uniform(0.01, 0.06)
        coating = blue, blue * rng.uniform(0.1, 0.4), blue * rng.uniform(0.03, 0.3)
        glasses = glasses._replace(coating=coating)
    return replace(person, lids=lids, glasses=glasses)


def _random_desk(rng: np.random.Generator) -> Scene:
    scene = Scene.random(int(rng.integers(2**31)))
    width_mm = rng.uniform(290, 620)
    height_mm = 0.6 * width_mm
    top_mm = 10.0 if rng.random() < 0.85 else -rng.uniform(0.3, 1.1) * height_mm
    size = (1280, 720) if rng.random() < 0.15 else (640, 480)
    # Training adds more blur, anew each time.
    webcam = replace(scene.webcam, blur_px=min(scene.webcam.blur_px, rng.uniform(0.5, 1.2)))
    return replace(
        scene,
        webcam=replace(webcam, width_px=size[0], height_px=size[1], fov_deg=rng.uniform(60, 78)),
        monitor=Monitor(width_mm, height_mm, (rng.normal(0, 30), top_mm), scene.monitor.glow),
    )


def _random_head(rng: np.random.Generator, monitor: Monitor) -> Head:
    z_mm = rng.uniform(330, 600) + 0.3 * (monitor.width_mm - 290)
    x_mm, y_mm = z_mm * rng.normal((0, 0.03), (0.1, 0.07))
    to_x, to_y, _ = monitor.point_mm(0.5, rng.uniform(0, 0.5)) - (x_mm, y_mm, 0)
    yaw, pitch = np.degrees(np.arctan2((to_x, -to_y), z_mm)) + rng.normal((0, 3), (12, 9))
    return Head(yaw, pitch, rng.normal(0, 5), x_mm, y_mm, z_mm)


def _random_look(rng: np.random.Generator, rest: Look) -> Look:
    closure = rng.uniform(0.2, 1) if rng.random() < 0.03 else rng.normal(rest.closure, 0.04)
    return rest._replace(x=rng.uniform(-0.2, 1.2), y=rng.uniform(-0.35, 1.3), closure=closure)


def _posture(renderer: Renderer, rng: np.random.Generator) -> Iterator[tuple[object, ...]]:
    """Draw the face once and roughly, and only the eyes for each look: a quarter of the cost."""
    if rng.random() < 0.4:
        other = Scene.random(int(rng.integers(2**31)))
        renderer.scene = replace(renderer.scene, ambient=other.ambient, lights=other.lights)
    scene, person = renderer.scene, renderer.person
    head = _random_head(rng, scene.monitor)
    rest = Look(head, closure=rng.normal(-0.01, 0.05), squint=max(rng.normal(-0.1, 0.25), 0.0))
    frame = _rough_frame(renderer, rest)
    window = renderer.window_around(head, EYES_MM)
    if window.empty:
        return
    _tracker().reset()
    for _ in range(LOOKS):
        look = _random_look(rng, rest)
        frame[window.slices] = renderer.render_window(look, window, int(rng.integers(2**31)))
        if (face := _tracker()(frame, 0.0)) is None:
            return
        seen = head_pose(face, Pinhole(scene.webcam.fov_deg))
        true_mm, seen_mm = position_mm(head), position_mm(seen)
        if math.dist(true_mm[:2], seen_mm[:2] * head.z_mm / seen.z_mm) > 15:  # not on the eyes
            return
        axes, nose = view_of(seen)
        x, y, z = np.array(axes) @ (scene.monitor.point_mm(look.x, look.y) - true_mm)
        patches = cut_patches(frame, face.points_px)
        yield patches, nose, (-x / z, -y / z), person.skin_tone, bool(person.glasses)


def _rough_frame(renderer: Renderer, look: Look) -> Image:
    scene, detail_mm = renderer.scene, renderer.detail_mm
    size = scene.webcam.width_px, scene.webcam.height_px
    shrink = 2 * round(size[0] / 640)
    webcam = replace(
        scene.webcam,
        width_px=size[0] // shrink,
        height_px=size[1] // shrink,
        blur_px=0.4,
        resolution=1.0,
        noise=scene.webcam.noise / 2,
        jpeg_quality=None,
    )
    renderer.scene, renderer.detail_mm = replace(scene, webcam=webcam), 10.0
    frame = renderer.render(look)
    renderer.scene, renderer.detail_mm = scene, detail_mm
    return np.asarray(cv2.resize(frame, size), np.uint8)
