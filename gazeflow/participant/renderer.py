"""Draw one person in one scene."""

import math
from typing import NamedTuple

import cv2
import numpy as np

from gazeflow.messages import Head
from gazeflow.participant import lids
from gazeflow.participant.bust import SIDES, build_bust, lid_rings
from gazeflow.participant.eyeball import draw_eyeball
from gazeflow.participant.glasses import draw_glasses, through_lens
from gazeflow.participant.lashes import draw_lashes
from gazeflow.participant.lighting import Lighting, lighting_for
from gazeflow.participant.person import Person
from gazeflow.participant.raster import NEAR_MM, View, project
from gazeflow.participant.scene import SEATED, Scene
from gazeflow.participant.skin import draw_skin, shaded_at
from gazeflow.participant.vectors import Floats, Image, Vec, along, scale, tint, unit, vec
from gazeflow.vision import pose

EYES_MM = ((-60, 60), (-19, 19), (-15, -5))  # a box around both, in the head's frame
_EYE_LIMIT_RAD = math.radians(55)


class Look(NamedTuple):
    """Everything that changes from frame to frame."""

    head: Head = SEATED
    x: float = 0.5  # fractions of the screen, which the target may lie beyond
    y: float = 0.5
    closure: float = 0.0  # of the lids: 1 is shut, and -0.2 a stare
    squint: float = 0.0  # 0 to 1


class Window(NamedTuple):
    """A part of the frame, in pixels."""

    left: int
    top: int
    right: int
    bottom: int

    @property
    def slices(self) -> tuple[slice, slice]:
        return slice(self.top, self.bottom), slice(self.left, self.right)

    @property
    def empty(self) -> bool:
        return self.right - self.left < 2 or self.bottom - self.top < 2

    def within(self, other: "Window") -> "Window":
        return Window(*map(max, self[:2], other[:2]), *map(min, self[2:], other[2:]))


class _Eye(NamedTuple):
    centre_mm: Vec
    side: float
    axis: Vec
    edges: Floats


class Renderer:
    """The scene may be replaced between frames. The eyes are drawn at least `detail_mm` fine."""

    def __init__(self, person: Person, scene: Scene | None = None, detail_mm: float = 0.7) -> None:
        self.detail_mm = detail_mm
        self.person = person
        self._bust = build_bust(person)
        self.scene = scene or Scene()

    def render(self, look: Look, noise_seed: int = 0) -> Image:
        """Return the camera's BGR frame."""
        frame = self.render_window(look, self._frame(), noise_seed)
        return frame[:, ::-1].copy() if self.scene.webcam.mirrored else frame

    def render_window(self, look: Look, window: Window, noise_seed: int = 0) -> Image:
        """Return a part of the unmirrored frame, at a part of the cost."""
        head, scene = look.head, self.scene
        rotation = pose.rotation(head)
        lights = [*scene.lights, scene.monitor.light_at(pose.position_mm(head))]
        lighting = self._exposed(lighting_for(scene.ambient, lights, rotation))
        points, tints, eyes = self._pose(look, rotation)
        wall = self._wall(window)

        def draw(part: Window, image: Floats, zoom: int) -> Floats:
            self._draw(image, self._view(head, part, zoom), points, tints, eyes, lighting)
            return image

        fine = self.window_around(head, EYES_MM).within(window)
        zoom = min(math.ceil(head.z_mm / scene.webcam.focal_px / self.detail_mm), 4)
        image = wall if fine == window and zoom > 1 else draw(window, wall.copy(), 1)
        if zoom > 1 and not fine.empty:
            inner = Window(*np.subtract(fine, window[:2] * 2)).slices
            large = draw(fine, np.asarray(cv2.resize(wall[inner], None, fx=zoom, fy=zoom)), zoom)
            image[inner] = cv2.resize(large, wall[inner].shape[1::-1], interpolation=cv2.INTER_AREA)
        return scene.webcam.develop(image, np.random.default_rng([noise_seed, 4]))

    def window_around(self, head: Head, box_mm: tuple[tuple[float, float], ...]) -> Window:
        """Return the part of the frame that shows a box: ranges of x, y, z in the head's frame."""
        view = self._view(head, self._frame(), 1)
        xs, ys, zs = np.array(box_mm, float)
        corners = np.array([project(view, (x, y, z)) for x in xs for y in ys for z in zs])
        if corners[:, 2].min() < NEAR_MM:
            return Window(0, 0, 0, 0)
        low, high = corners.min(axis=0)[:2], corners.max(axis=0)[:2] + 1
        return Window(*map(int, low), *map(int, high)).within(self._frame())

    def _frame(self) -> Window:
        return Window(0, 0, self.scene.webcam.width_px, self.scene.webcam.height_px)

    def _view(self, head: Head, window: Window, zoom: int) -> View:
        webcam, rotation = self.scene.webcam, pose.rotation(head)
        return View(
            vec(-pose.position_mm(head) @ rotation),
            vec(rotation[0]),
            vec(rotation[1]),
            vec(rotation[2]),
            webcam.focal_px * zoom,
            (webcam.width_px / 2 - window.left) * zoom - 0.5,
            (webcam.height_px / 2 - window.top) * zoom - 0.5,
        )

    def _exposed(self, lighting: Lighting) -> Lighting:
        """Scale the lights as automatic exposure would: it only partly makes up for dark skin."""
        facing = np.maximum(0.3 - 0.7 * lighting.directions[:, 2], 0.1)
        on_face = lighting.ambient[1] + float(facing @ lighting.colours[:, 1])
        gain = 0.56 / on_face / math.sqrt(self.person.skin_colour[1])
        return lighting._replace(
            ambient=scale(lighting.ambient, gain), colours=lighting.colours * gain
        )

    def _wall(self, window: Window) -> Floats:
        rng = np.random.default_rng([self.scene.seed, 5])
        blotches = rng.uniform(0.1, 0.5) * np.exp(
            rng.normal(0, 0.3, (5, 6, 1)) + rng.normal(0, 0.12, 3)
        )
        step = 5 / self.scene.webcam.width_px
        to_blotch = np.array([[step, 0, step * window.left], [0, step, step * window.top]])
        size = window.right - window.left, window.bottom - window.top
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        wall = cv2.warpAffine(
            blotches.astype(np.float32), to_blotch, size, None, flags, cv2.BORDER_REPLICATE
        )
        return np.asarray(wall, np.float32)

    def _pose(self, look: Look, rotation: Floats) -> tuple[Floats, Floats, list[_Eye]]:
        """Aim both eyes at the target, and shape the lids around them."""
        person, bust = self.person, self._bust
        points = bust.posed(rotation)
        tints = np.ones_like(points)
        target_mm = (
            self.scene.monitor.point_mm(look.x, look.y) - pose.position_mm(look.head)
        ) @ rotation
        eyes = []
        for index, (side, centre) in enumerate(zip(SIDES, bust.eye_centres_mm, strict=True)):
            sight = target_mm - centre
            if person.glasses:
                sight = through_lens(person.glasses, sight)
            u, v, w = lids.to_eye(side, unit(vec(sight)))
            outward = math.atan2(u, w) + math.radians(person.eyeball.kappa_inward_deg)
            up = math.asin(v) - math.radians(person.eyeball.kappa_up_deg)
            outward, up = (min(max(a, -_EYE_LIMIT_RAD), _EYE_LIMIT_RAD) for a in (outward, up))
            axis = math.sin(outward) * math.cos(up), math.sin(up), math.cos(outward) * math.cos(up)
            state = lids.LidState(outward, up, min(float(look.closure), 1.0), float(look.squint))
            edges = lids.margins(person.lids, state)
            rings = lid_rings(points)[index], lid_rings(tints)[index]
            lids.shape_lids(
                person.lids, state, edges, centre, side, bust.spoke_ends_mm[index], *rings
            )
            eyes.append(_Eye(centre, side, lids.to_eye(side, axis), edges))
        return points, tints, eyes

    def _draw(
        self,
        image: Floats,
        view: View,
        points_mm: Floats,
        tints: Floats,
        eyes: list[_Eye],
        lighting: Lighting,
    ) -> None:
        person, bust = self.person, self._bust
        depths = draw_skin(image, view, points_mm, bust.triangles, tints, bust.surface, lighting)
        for (centre, side, axis, edges), rings in zip(eyes, lid_rings(points_mm), strict=True):
            left = shaded_at(bust.surface, lighting, along(centre, (0.0, 0.0, -1.0), 14.0))
            draw_eyeball(image, depths, view, person.eyeball, centre, side, axis, edges, left)
            colour = scale(tint(person.hair_colour, left.ambient), 0.4)
            roots = rings[lids.LASH_LINE]
            draw_lashes(image, depths, view, person.lashes, person.lids, edges, roots, side, colour)
        if person.glasses:
            draw_glasses(image, depths, view, person.glasses, person.eye_distance_mm / 2, lighting)
