from dataclasses import replace

import numpy as np
import pytest
import sitting
from msgspec.structs import replace as moved

from gazeflow.participant import SEATED, Look, Person, Renderer, Scene, Webcam
from gazeflow.participant.renderer import EYES_MM


def test_the_same_seeds_give_the_same_frame():
    one, again, other = (
        Renderer(Person.random(seed), Scene.random(3)).render(Look(), 1) for seed in (5, 5, 6)
    )
    assert one.shape == (480, 640, 3)
    assert np.array_equal(one, again)
    assert not np.array_equal(one, other)


@pytest.mark.parametrize(("skin_tone", "glasses"), [(0.0, True), (0.5, False), (1.0, True)])
def test_the_eyes_are_found_where_they_were_drawn(skin_tone, glasses):
    renderer = Renderer(Person.random(1, skin_tone=skin_tone, glasses=glasses))
    between_px = sitting.see(renderer.render(Look())).eyes.iris_px.mean(axis=0)
    down_px = renderer.scene.webcam.focal_px * SEATED.y_mm / SEATED.z_mm
    assert between_px == pytest.approx((320, 240 + down_px), abs=5)


def test_a_look_to_the_screens_left_moves_the_irises_to_the_images_right():
    left, right = (sitting.sample(x, 0.5).eyes.iris_px[:, 0] for x in (0.05, 0.95))
    assert (left - right > 4).all()


def test_the_lids_follow_the_eyes_down_and_shut_in_a_blink():
    up, down, shut = (sitting.sample(0.5, *rest).eyes.ear for rest in [[0.0], [1.3], [0.5, 1.0]])
    assert up > down > shut


def test_a_mirrored_camera_flips_the_frame():
    mirrored = Renderer(sitting.renderer().person, Scene(Webcam(mirrored=True)))
    assert np.array_equal(mirrored.render(Look()), sitting.renderer().render(Look())[:, ::-1])


def test_a_window_shows_what_the_whole_frame_does():
    webcam = replace(Webcam(), noise=0.0, jpeg_quality=None)
    renderer = Renderer(sitting.renderer().person, Scene(webcam))
    window = renderer.window_around(SEATED, EYES_MM)
    part, whole = renderer.render_window(Look(), window), renderer.render(Look())[window.slices]
    assert np.abs(part.astype(int) - whole)[4:-4, 4:-4].max() <= 2


@pytest.mark.parametrize("pose", [{"x_mm": 2000}, {"z_mm": -300}])
def test_a_head_out_of_view_leaves_the_wall(pose):
    renderer = sitting.renderer()
    frame = renderer.render(Look(moved(SEATED, **pose)))
    assert np.array_equal(frame, renderer.render(Look(moved(SEATED, y_mm=3000))))
