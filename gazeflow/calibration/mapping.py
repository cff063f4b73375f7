"""The personal mapping: two ridge regressions from features to the screen.

The rough one reads geometry alone. It is too stiff to follow a wrong label, so its misses say how
far each sample is trusted. The fine one reads everything, and gives the answer.
"""

from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from gazeflow.calibration.features import GEOMETRY
from gazeflow.messages import Floats

Doubles = NDArray[np.float64]

# More frames of one sitting say little that is new, so the penalty grows with their number.
RIDGE, RIDGE_PER_SAMPLE = 0.001, 0.0007
ROUGH_RIDGE_PER_SAMPLE = 0.003
CROSS_GAIN = 0.1  # on the ray's y in the screen's x, and the other way round
# A label is wrong if it is missed by this many median misses, and by this share of the screen.
WRONG_MEDIANS, WRONG_SHARE = 5.0, 0.16

_RAY_GAINS = np.array([(1, CROSS_GAIN), (CROSS_GAIN, 1)])


class Mapping(NamedTuple):
    weights: Floats  # (4, features), for the fine x and y and the rough x and y
    offsets: Floats  # (4,)

    @classmethod
    def fit(cls, features: Floats, targets: Doubles) -> Self:
        """Fit (n, d) features to (n, 2) targets."""
        rough, trust = _rough(features[:, :GEOMETRY].astype(float), targets)
        mean, centre = trust @ features / trust.sum(), trust @ targets / trust.sum()
        weights = np.zeros((4, features.shape[1]), np.float32)
        weights[:2] = _fine(features - mean.astype(np.float32), targets - centre, trust)
        weights[2:, :GEOMETRY] = rough
        return cls(weights, (np.tile(centre, 2) - weights @ mean).astype(np.float32))

    def __call__(self, features: Floats) -> tuple[float, float, float, float]:
        x, y, rough_x, rough_y = (self.weights @ features + self.offsets).tolist()
        return x, y, rough_x, rough_y


def _rough(geometry: Doubles, targets: Doubles) -> tuple[Doubles, Doubles]:
    """Return weights under Tukey's biweight loss, and each sample's trust, whose mean is 1."""
    gains = np.hstack([_RAY_GAINS, np.ones((2, GEOMETRY - 2))])
    penalties = ROUGH_RIDGE_PER_SAMPLE * len(targets) * np.eye(GEOMETRY) / gains[:, None] ** 2
    trust = np.ones(len(targets))
    for _ in range(10):
        x, y = (values - trust @ values / len(trust) for values in (geometry, targets))
        moments = (y.T * trust) @ x
        weights = np.linalg.solve((x.T * trust) @ x + penalties, moments[..., None])[..., 0]
        misses = np.abs(y - x @ weights.T)
        misses /= np.maximum(WRONG_MEDIANS * np.median(misses, axis=0), WRONG_SHARE)
        trust = np.maximum(1 - np.vecdot(misses, misses), 0.01) ** 2
        trust /= trust.mean()
    return weights.astype(float), trust


def _fine(features: Floats, targets: Doubles, trust: Doubles) -> Doubles:
    """Solve for centred values in the dual, since there are fewer samples than features."""
    ray, rest = features[:, :2], features[:, 2:]
    shared = rest @ rest.T + np.diag((RIDGE + RIDGE_PER_SAMPLE * len(trust)) / trust)
    rows = []
    for axis, gains in enumerate(_RAY_GAINS):
        leaning = ray * gains**2
        dual = np.linalg.solve(shared + leaning @ ray.T, targets[:, axis])
        rows.append(np.concatenate([dual @ leaning, dual.astype(np.float32) @ rest]))
    return np.array(rows)
