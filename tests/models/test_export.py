import numpy as np
import pytest

from gazeflow.errors import UserError
from gazeflow.vision.litert import Runner

torch = pytest.importorskip("torch")
nn = torch.nn

from gazeflow.models.export import check, export  # noqa: E402


class Wide(nn.Module):
    """A signal as a picture one row high: dilated, with a shortcut, and joined by channel."""

    def __init__(self):
        super().__init__()
        self.first = nn.Conv2d(2, 4, 1)
        dilated = nn.Conv2d(4, 4, (1, 3), padding=(0, 5), dilation=(1, 5), bias=False)
        self.block = nn.Sequential(dilated, nn.BatchNorm2d(4), nn.ReLU(inplace=True))

    def forward(self, signal):
        maps = self.first(signal.permute(0, 3, 1, 2))
        joined = torch.cat([maps + self.block(maps), maps], dim=1)
        return joined.permute(0, 2, 3, 1), (2 * joined).softmax(dim=1).narrow(1, 3, 2)


def test_a_file_computes_what_its_network_does_on_other_inputs():
    torch.manual_seed(0)
    net, (example, other) = Wide(), torch.randn(2, 1, 1, 30, 2)
    net(3 * example + 1)  # gives the batch norm something to do
    runner = Runner(export(net, {"signal": example}, ["maps", "shares"]))
    runner.inputs[0]()[:] = other.numpy()
    for exported, trained in zip(runner.run(), net.eval()(other), strict=True):
        np.testing.assert_allclose(exported, trained.detach().ravel(), atol=5e-3)


def test_a_file_that_differs_from_its_network_is_noticed():
    example = torch.ones(1, 1, 30, 2)
    with pytest.raises(UserError, match="off the trained network"):
        check(export(Wide(), {"signal": example}, ["maps", "shares"]), Wide(), [example])


def test_a_step_that_cannot_be_exported_is_named():
    with pytest.raises(NotImplementedError, match="tanh"):
        export(nn.Tanh(), {"signal": torch.ones(1, 2)}, ["out"])
