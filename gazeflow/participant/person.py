"""Who is rendered."""

from dataclasses import dataclass

import numpy as np

from gazeflow.participant.complexion import hair_colour, skin_colour
from gazeflow.participant.eyeball import Eyeball
from gazeflow.participant.glasses import Glasses
from gazeflow.participant.lashes import Lashes
from gazeflow.participant.lids import Lids
from gazeflow.participant.vectors import Vec


@dataclass(frozen=True)
class Person:
    face_seed: int  # decides the head's shape, the brows, hair, beard and clothes
    eye_distance_mm: float
    skin_tone: float  # 0 is the palest, 1 the darkest
    skin_colour: Vec
    skin_gloss: float
    hair_colour: Vec
    eyeball: Eyeball
    lids: Lids
    lashes: Lashes
    glasses: Glasses | None

    @staticmethod
    def random(
        seed: int, *, skin_tone: float | None = None, glasses: bool | None = None
    ) -> "Person":
        """Draw a person. Fixing the skin tone or the glasses leaves the face's shape as it is."""
        shape, colour = np.random.default_rng([seed, 1]).spawn(2)
        drawn_tone, wears_glasses, pair = (
            shape.random(),
            shape.random() < 0.5,
            Glasses.random(shape),
        )
        tone = drawn_tone if skin_tone is None else skin_tone
        return Person(
            face_seed=seed,
            eye_distance_mm=float(np.clip(shape.normal(63, 3), 55, 71)),
            skin_tone=tone,
            skin_colour=skin_colour(colour, tone),
            skin_gloss=shape.uniform(0.01, 0.07),
            hair_colour=hair_colour(colour, tone),
            eyeball=Eyeball.random(colour, tone),
            lids=Lids.random(shape),
            lashes=Lashes.random(shape),
            glasses=pair if (wears_glasses if glasses is None else glasses) else None,
        )
