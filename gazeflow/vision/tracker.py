"""Follow one person's face through a video, and detect only when it is lost."""

import math

from gazeflow.messages import Face, Pixels
from gazeflow.vision.box import Box
from gazeflow.vision.detector import Detector, view, windows
from gazeflow.vision.mesh import Fit, Mesh

GLANCE_EVERY_S = 0.5
NEWCOMER_WAIT_S = 1.0
CLEAR_LOGIT = 12.0
POOR_SIGHTINGS = 10  # before a face that is never clear is taken up


class FaceTracker:
    """Starts with the largest clear face. When that is lost, it takes:

    - at once, a face where the lost one was;
    - after `NEWCOMER_WAIT_S`, a face that has appeared elsewhere;
    - after `patience_s`, a bystander: someone who was in view beside the lost face.
    """

    def __init__(self, patience_s: float = 10.0) -> None:
        self._detect, self._mesh = Detector(), Mesh()
        self._patience_s = patience_s
        self.reset()

    def reset(self) -> None:
        self._last: Box | None = None
        self._seen_s = self._glanced_s = -math.inf
        self._searches = 0  # since the face was last seen
        self._poor_sightings = 0
        self._bystanders: list[Box] = []
        # A thumbnail from before the loss shows who else was there: pixels, window, own face.
        self._glance: tuple[Pixels, Box, Box] | None = None

    def __call__(self, image: Pixels, t_s: float) -> Face | None:
        fit = self._mesh(image, self._last) if self._last and not self._searches else None
        if (fit := fit or self._search(image, t_s)) is None:
            return None
        self._last, self._seen_s, self._searches, self._poor_sightings = fit.box, t_s, 0, 0
        if t_s - self._glanced_s >= GLANCE_EVERY_S:
            whole = windows(image)[0]
            self._glance, self._glanced_s = (view(image, whole), whole, fit.box), t_s
        return Face(fit.points_px, (image.shape[1], image.shape[0]))

    def _search(self, image: Pixels, t_s: float) -> Fit | None:
        self._searches += 1
        if self._glance:
            thumbnail, window, own = self._glance
            faces = self._detect(thumbnail, window, min_score=0.3)
            self._bystanders = [face for face in faces if not _same_place(face, own)]
            self._glance = None
        lost_s = t_s - self._seen_s
        last = self._last if lost_s <= self._patience_s else None
        poor: list[Fit] = []
        for window in self._windows(image):
            faces = self._detect(view(image, window), window)
            if last:
                faces = [face for face in faces if not self._is_bystander(face, last)]
                near = min(faces, key=last.distance_px, default=None)
                if near and _same_place(near, last) and (fit := self._settle(image, near)):
                    return fit
            if lost_s > NEWCOMER_WAIT_S:
                fits = [fit for face in faces if (fit := self._settle(image, face))]
                if clear := [fit for fit in fits if fit.logit >= CLEAR_LOGIT]:
                    return max(clear, key=_prominence)
                poor += fits
        self._poor_sightings += bool(poor)
        if self._first_frame or self._poor_sightings >= POOR_SIGHTINGS:
            return max(poor, key=_prominence, default=None)
        return None

    @property
    def _first_frame(self) -> bool:
        """It may be a still, with no later frame to wait for."""
        return self._last is None and self._searches == 1

    def _windows(self, image: Pixels) -> list[Box]:
        """Search a first frame thoroughly. Later ones share the work, which bounds their time."""
        whole, *closer = windows(image)
        if self._first_frame:
            return [whole, *closer]
        if self._last and self._searches % 2:
            return [Box(self._last.x_px, self._last.y_px, 2 * self._last.width_px), whole]
        return [whole, closer[self._searches // 2 % len(closer)]]

    def _is_bystander(self, face: Box, last: Box) -> bool:
        for n, other in enumerate(self._bystanders):
            if face.distance_px(other) < min(face.distance_px(last), face.width_px):
                self._bystanders[n] = face  # they move, too
                return True
        return False

    def _settle(self, image: Pixels, detected: Box) -> Fit | None:
        """Fit twice: the second box is the mesh's own, as it would be when tracking."""
        rough = self._mesh(image, detected)
        return rough and self._mesh(image, rough.box)


def _same_place(one: Box, other: Box) -> bool:
    return one.distance_px(other) < min(one.width_px, other.width_px) / 2


def _prominence(fit: Fit) -> float:
    """The user is near the camera, and faces it."""
    dx, dy, dz = (fit.points_px[263] - fit.points_px[33]).tolist()
    return fit.box.width_px * fit.logit * math.hypot(dx, dy) / math.hypot(dx, dy, dz)
