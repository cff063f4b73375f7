"""The personal mapping: one strongly regularised ridge from features to the screen."""

from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from gazeflow.messages import Floats

RIDGE = 0.002  # for each sample


class Mapping(NamedTuple):
    weights: Floats  # (2, features)
    offset: Floats  # (2,)

    @classmethod
    def fit(cls, features: Floats, targets: NDArray[np.float64]) -> Self:
        """Fit (n, d) features to (n, 2) targets, by the smaller of the two equal systems."""
        mean, centre = features.mean(axis=0), targets.mean(axis=0)
        x, y = features - mean, targets - centre
        dual = len(x) <= x.shape[1]
        gram = (x @ x.T if dual else x.T @ x).astype(np.float64)
        gram[np.diag_indices_from(gram)] += RIDGE * len(x)
        weights = x.T @ np.linalg.solve(gram, y) if dual else np.linalg.solve(gram, x.T @ y)
        offset = np.array(centre - mean @ weights, np.float32)
        return cls(np.array(weights.T, np.float32, order="C"), offset)

    def __call__(self, features: Floats) -> tuple[float, float]:
        x, y = (self.weights @ features + self.offset).tolist()
        return x, y
