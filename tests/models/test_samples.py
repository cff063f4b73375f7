import numpy as np
from gazeflow.models.report import errors_deg
from gazeflow.models.samples import FIRST_UNSEEN_SEED, FRAMES, render_person


def test_a_seed_always_gives_the_same_samples():
    assert render_person(3).tobytes() == render_person(3).tobytes()


def test_the_bundled_network_agrees_with_the_labels_of_unseen_people():
    samples = np.concatenate([render_person(FIRST_UNSEEN_SEED + n) for n in range(5)])
    assert samples.shape == (5, FRAMES)
    as_it_is, less_offset = map(np.median, errors_deg(samples))
    assert less_offset < 4.5
    assert as_it_is < 7
