"""Which rows train a network, and which are left out to judge it.

Neighbouring frames are nearly the same picture, so a shuffled split would measure memory.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gazeflow.calibration.fitting import SHUT_SHARE
from gazeflow.errors import UserError
from gazeflow.training.crops import Crops
from gazeflow.training.decisions import APPROVED
from gazeflow.training.labels import Labels

Rows = NDArray[np.int64]

MIN_FRAMES = 30  # usable ones, so that a set of 50 may lose some to blinks
LEFT_OUT_SHARE = 0.2
GROUP_SHARES = (0.05, 0.6)  # whole groups are left out only if they come to a share in this range


class Split(NamedTuple):
    training: Rows
    left_out: Rows
    what: str  # is left out


def off_screen(targets: NDArray[np.floating]) -> NDArray[np.bool_]:
    return np.asarray((abs(targets - 0.5) > 0.5).any(axis=1))


def usable(crops: Crops, rows: Rows) -> Rows:
    """Return those that show a face, with eyes that are open or that review approved."""
    labels, facts = crops.labels, crops.facts
    rows = rows[facts["found"][rows]]
    ears, subjects = facts["ear"][rows], np.unique(labels.subjects, return_inverse=True)[1][rows]
    usual = {subject: np.median(ears[subjects == subject]) for subject in set(subjects.tolist())}
    is_open = ears >= SHUT_SHARE * np.array([usual[subject] for subject in subjects.tolist()])
    rows = rows[is_open | (labels.verdicts[rows] == APPROVED)]
    if len(rows) < MIN_FRAMES:
        raise UserError(
            f"Training needs {MIN_FRAMES} frames that show a face with open eyes, and"
            f" {labels.path} has {len(rows)}. Collect more."
        )
    return np.asarray(rows)


def split(labels: Labels, rows: Rows) -> Split:
    off = off_screen(labels.targets[rows])
    subjects = [labels.subjects[row] for row in rows]
    sittings = [labels.sittings[row] for row in rows]
    for kind, names in (("subject", subjects), ("sitting", sittings)):
        out = _last_groups(names, ~off)
        if out.any() and (~out).sum() >= MIN_FRAMES * (1 - LEFT_OUT_SHARE):
            chosen = sorted({name for name, is_out in zip(names, out, strict=True) if is_out})
            listed = ", ".join(f"'{name}'" for name in chosen[:5]) + ", ..." * (len(chosen) > 5)
            return Split(rows[~out], rows[out], f"{kind}{'s' * (len(chosen) > 1)} {listed}")
    # Looks off the screen come in a run of their own, and each side needs some.
    left_out = np.concatenate([_last_block(labels, rows[kind]) for kind in (~off, off)])
    return Split(np.setdiff1d(rows, left_out), np.sort(left_out), "the last block")


def _last_groups(names: Sequence[str], counted: NDArray[np.bool_]) -> NDArray[np.bool_]:
    """Take groups from the end, each if it brings the counted rows' share nearer to the aim."""
    _, firsts, groups = np.unique(names, return_index=True, return_inverse=True)
    shares = np.bincount(groups, counted) / max(counted.sum(), 1)
    chosen, share, (least, most) = [], 0.0, GROUP_SHARES
    for group in np.argsort(-firsts):
        nearer = share + shares[group] / 2 < LEFT_OUT_SHARE or share < least
        if shares[group] and nearer and share + shares[group] <= most:
            chosen.append(group)
            share += shares[group]
    return np.isin(groups, chosen if share >= least else [])


def _last_block(labels: Labels, rows: Rows) -> Rows:
    """It starts where the target changes, so that no dot lies on both sides."""
    changes = np.flatnonzero(np.diff(labels.targets[rows], axis=0).any(axis=1)) + 1
    if not len(changes):
        return rows[:0]
    return rows[changes[abs(changes - (1 - LEFT_OUT_SHARE) * len(rows)).argmin()] :]
