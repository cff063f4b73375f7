"""Models that are built by hand, so that their answers are known."""

import numpy as np
import pytest
import sitting
from gazeflow.models.tflite import OPERATOR, Builder, schema
from gazeflow.nodes.blink import BlinkGate
from msgspec.structs import replace

from gazeflow.calibration.estimator import Estimator
from gazeflow.calibration.features import on_plane_mm
from gazeflow.engine.node import Tick
from gazeflow.errors import UserError
from gazeflow.vision.inputs import INPUTS
from gazeflow.vision.network import GazeNetwork, bundled, open_network


def constant_model(name="pose", shape=(1, 1, 1, 10), **outputs):
    graph = Builder()
    entrance, exits = graph.tensor(shape), {}
    for key, values in outputs.items():
        weights = np.zeros((len(values), np.prod(shape)), np.float32)
        inputs = [entrance, graph.constant(weights), graph.constant(np.float32(values))]
        options = schema.FullyConnectedOptionsT()
        exits[key] = graph.apply(OPERATOR.FULLY_CONNECTED, inputs, (1, len(values)), options)
    return graph.pack({name: entrance}, exits, {})


@pytest.fixture
def opened(tmp_path):
    def open_content(content):
        (tmp_path / "model.tflite").write_bytes(content)
        return open_network(tmp_path / "model.tflite")

    return open_content


@pytest.mark.parametrize(("chance", "state"), [(0.4, "ok"), (0.6, "off_screen")])
def test_the_point_and_the_state_are_the_models_own(opened, chance, state):
    network = opened(constant_model(point=[0.02, 1.05], off_screen=[chance]))
    _, head, eyes, _ = sitting.sample()
    estimate = Estimator(None, network)(eyes, replace(head, x_mm=900, z_mm=150))
    gaze = BlinkGate().process(Tick(0, 0.0), estimate).gaze
    assert (gaze.x, gaze.y) == pytest.approx((0.02, 1.05))
    assert (gaze.state, gaze.calibrated) == (state, False)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (constant_model("Face", point=[0, 0]), "input 'Face'.*Did you mean 'face'"),
        (constant_model("face", (1, 8, 8, 3), point=[0, 0]), r"input 'face'.*\(1, 64, 64, 3\)"),
        (constant_model(gaze=[0, 0]), "no output 'point'"),
        (constant_model(point=[0, 0, 0]), r"output 'point'.*\(1, 3\)"),
        (constant_model(point=[0, np.nan]), "not a number"),
        (bundled()[:5000], "cannot run"),
        (b"file,x,y\n", "not a TFLite model"),
        (b"", "not a TFLite model"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_wrong_model_is_told_what_is_wrong(opened, content, message):
    with pytest.raises(UserError, match=message):
        Estimator(None, opened(content))


def test_a_file_like_the_shipped_one_is_run_as_it_is(opened):
    _, head, eyes, _ = sitting.sample()
    assert opened(bundled()).see(eyes, head)[:2] == GazeNetwork().see(eyes, head)[:2]


def test_the_projection_is_that_of_the_shipped_pipeline():
    _, head, eyes, _ = sitting.sample()
    head, network = replace(head, x_mm=90, roll_deg=12), GazeNetwork()
    tangents, *_ = network.read(eyes.patches, INPUTS["nose"](eyes, head).ravel())
    x, y, scale = INPUTS["projection"](eyes, head)[0, 0] @ (*tangents, 1)
    expected_mm = on_plane_mm(network.see(eyes, head), head)
    assert (1000 * x / scale, 1000 * y / scale) == pytest.approx(expected_mm, abs=0.01)
