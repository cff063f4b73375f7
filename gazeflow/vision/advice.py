"""What a person could change so that their eyes are seen better."""

import math

import numpy as np

from gazeflow.messages import Eyes, Frame, Head
from gazeflow.vision.eyes import INNER, OUTER

_MIN_EYE_PX = 22
_NEAREST_MM = 350
_DARK, _WASHED_OUT, _GLARE = 60, 225, 240  # levels of 255
_GLARE_SHARE = 0.03
_EDGE = 0.18  # of the frame
_MAX_TURN_DEG = 22


def advise(frame: Frame, head: Head | None, eyes: Eyes | None) -> list[str]:
    """Return plain advice, or none if all is well."""
    if not (head and eyes):
        dark = frame.pixels[::8, ::8].mean() < _DARK / 2
        return ["Add light: the picture is dark." if dark else "Sit where the camera sees you."]
    eye_px = min(math.dist(lid[OUTER], lid[INNER]) for lid in eyes.lids_px)
    place = eyes.iris_px.mean(axis=0) / frame.pixels.shape[1::-1]
    # The brightest channel, as skin of any tone is reddish; and high up, to take in the whites.
    level = np.percentile(eyes.crops.max(axis=-1), 90)
    glaring = (eyes.patches.min(axis=-1) > _GLARE).mean(axis=(1, 2)).max() > _GLARE_SHARE
    washed_out = np.median(eyes.crops) > _WASHED_OUT
    faults = {
        "Move closer.": eye_px < _MIN_EYE_PX,
        "Move back a little.": head.z_mm < _NEAREST_MM,
        "Aim the camera at your eyes.": np.abs(place - 0.5).max() > 0.5 - _EDGE,
        "Face the screen.": abs(head.yaw_deg) > _MAX_TURN_DEG,
        "Add light on your face, from the front.": level < _DARK,
        "Your face is washed out: dim the light.": washed_out,
        "Glare covers your eyes: move the lamp, or tilt your glasses.": glaring and not washed_out,
    }
    return [advice for advice, found in faults.items() if found]
