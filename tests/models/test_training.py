import numpy as np
import pytest
from click.testing import CliRunner
from gazeflow.models.__main__ import main
from gazeflow.models.samples import render_person

from gazeflow.vision.network import MIRROR, GazeNetwork, standardise

torch = pytest.importorskip("torch")

from gazeflow.models.architecture import as_tflite  # noqa: E402
from gazeflow.models.muon import WEIGHT_DECAY, Muon  # noqa: E402
from gazeflow.models.train import loss, train  # noqa: E402


def test_the_exported_file_computes_what_was_trained():
    samples = render_person(3)
    net, sample = train(samples, 3), samples[0, 0]
    with torch.no_grad():
        inputs = standardise(sample["patches"]), sample["nose"] * MIRROR
        gaze, embedding = (output.numpy() for output in net(*map(torch.from_numpy, inputs)))
    tangents, _, exported = GazeNetwork(as_tflite(net)).read(sample["patches"], sample["nose"])
    np.testing.assert_allclose(exported, embedding, atol=2e-3)
    fused = np.average(gaze[:, :2] * MIRROR, axis=0, weights=np.exp(-2 * gaze[:, 2:]))
    assert tangents == pytest.approx(fused, abs=2e-3)


def test_a_persons_offset_costs_less_than_scatter():
    truth, signs = torch.zeros(1, 6, 2), torch.tensor([1.0, -1.0] * 3).view(1, 6, 1, 1)
    exact = torch.tensor([0.0, 0.0, -3.0, -3.0]).expand(1, 6, 2, 4)
    miss = torch.tensor([0.0, 0.1, 0.0, 0.0])
    least, offset, scatter = (loss(exact + error, truth) for error in (0, miss, miss * signs))
    assert 0 < offset - least < (scatter - least) / 3


@pytest.mark.parametrize("shape", [(16, 40), (40, 16)])
def test_muon_steps_as_pytorchs_does(shape):
    torch.manual_seed(0)
    ours, theirs = (torch.nn.Parameter(torch.ones(shape)) for _ in range(2))
    options = {"weight_decay": WEIGHT_DECAY, "adjust_lr_fn": "match_rms_adamw"}
    optimisers = Muon([ours]), torch.optim.Muon([theirs], **options)
    for gradient in torch.randn(3, *shape):
        ours.grad, theirs.grad = gradient, gradient.clone()
        for optimiser in optimisers:
            optimiser.param_groups[0]["lr"] = 0.1
            optimiser.step()
    assert (ours - theirs).norm() < 0.03 * (theirs - 1).norm()


def test_one_command_renders_trains_and_exports(tmp_path):
    output = tmp_path / "new.tflite"
    result = CliRunner().invoke(main, ["-o", str(output), "--people", "1", "--steps", "2"])
    assert result.exit_code == 0, result.output
    _, doubt, _ = GazeNetwork(output.read_bytes()).read(*render_person(0)[0, 0].item()[:2])
    assert 0 < doubt < 1
