import numpy as np
import pytest
import sitting
from msgspec.structs import replace

from gazeflow.participant import SEATED, Participant


@pytest.fixture
def participant():
    return Participant(sitting.renderer())


def test_a_saccade_lands_on_its_target_and_a_longer_one_takes_longer(participant):
    short_s = participant.look_at(0.6, 0.5, 1.0) - 1.0
    long_s = participant.look_at(0.1, 0.9, 2.0) - 2.0
    assert 0.02 < short_s < long_s < 0.12
    events = [participant.truth(t_s).event for t_s in (1.9, 2.01, 2.2)]
    assert events == ["fixation", "saccade", "fixation"]
    assert participant.truth(2.2).look[1:3] == pytest.approx((0.1, 0.9), abs=0.01)


def test_a_blink_shuts_the_lids_and_opens_them(participant):
    participant.blink(1.0)
    assert [participant.truth(t_s).look.closure for t_s in (0.9, 1.12, 1.4)] == [0, 1, 0]
    assert participant.truth(1.12).event == "blink"


def test_the_eyes_hold_their_target_while_the_head_moves(participant):
    participant.move_head(replace(SEATED, yaw_deg=20.0), 1.0, 1.0)
    look = participant.truth(1.5).look
    assert look.head.yaw_deg == pytest.approx(10)
    assert look[1:3] == pytest.approx((0.5, 0.5), abs=0.01)


def test_a_frame_depends_on_its_time_alone(participant):
    first, later, again = map(participant.frame, (0.5, 0.6, 0.5))
    assert np.array_equal(first, again)
    assert not np.array_equal(first, later)
