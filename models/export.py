"""Write a PyTorch network as a TFLite file, by noting each call as it runs on an example.

TFLite keeps channels last. So a `permute` only renames a tensor's axes, and data is moved when a
later step needs another order. Shapes are those of the example.
"""

from collections.abc import Mapping, Sequence
from copy import deepcopy
from functools import partialmethod
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
import torch
from ai_edge_litert import schema_py_generated as schema
from torch import Tensor, nn
from torch.nn.utils import fuse_conv_bn_eval
from torch.overrides import TorchFunctionMode

from gazeflow.errors import UserError
from gazeflow.vision.litert import Runner

from .tflite import OPERATOR, Builder

TOLERANCE = 0.01  # of an output's largest value, or of 1; half precision costs a tenth of it
_CHANNELS_LAST = (0, 2, 3, 1)

Axes = tuple[int, ...]


def export(
    net: nn.Module,
    inputs: Mapping[str, Tensor],
    outputs: Sequence[str],
    metadata: Mapping[str, bytes] = {},
) -> bytes:
    """`net` is called with the inputs in order. Its results get the names in `outputs`."""
    tracer, folded = _Tracer(), _folded(net)
    entrances = {name: tracer.enter(value) for name, value in inputs.items()}
    with torch.no_grad(), tracer:
        results = _listed(folded(*inputs.values()))
    exits = dict(zip(outputs, map(tracer.index, results), strict=True))
    content = tracer.graph.pack(entrances, exits, metadata)
    check(content, net, list(inputs.values()))
    return content


def check(content: bytes, net: nn.Module, inputs: Sequence[Tensor]) -> None:
    """Raise unless the file computes what the network does."""
    runner = Runner(content)
    for view, value in zip(runner.inputs, inputs, strict=True):
        view()[...] = value.numpy()
    with torch.no_grad():
        results = _listed(net.eval()(*inputs))
    for exported, result in zip(runner.run(), results, strict=True):
        trained = result.numpy().ravel()
        if not (apart := abs(exported - trained).max()) <= TOLERANCE * max(abs(trained).max(), 1):
            raise UserError(f"The exported file is off the trained network by {apart:.3g}.")


def _listed(results: Any) -> list[Tensor]:
    return [results] if isinstance(results, Tensor) else list(results)


def _folded(net: nn.Module) -> nn.Module:
    """Return a copy in which each batch norm is part of the convolution before it."""
    net = deepcopy(net).eval()
    for chain in [module for module in net.modules() if isinstance(module, nn.Sequential)]:
        for n, (layer, after) in enumerate(pairwise(list(chain))):
            if isinstance(layer, nn.Conv2d) and isinstance(after, nn.BatchNorm2d):
                chain[n], chain[n + 1] = fuse_conv_bn_eval(layer, after), nn.Identity()
    return net


class _Stored(NamedTuple):
    tensor: int
    axes: Axes  # PyTorch's axis for each of TFLite's


class _Tracer(TorchFunctionMode):
    """A method `_on_x` takes the result and the arguments of PyTorch's function `x`."""

    def __init__(self) -> None:
        super().__init__()
        self.graph = Builder()
        self._stored: dict[Tensor, _Stored] = {}  # by identity

    def enter(self, value: Tensor) -> int:
        self._stored[value] = _Stored(self.graph.tensor(value.shape), _in_order(value))
        return self._stored[value].tensor

    def index(self, value: Tensor | float, axes: Axes | None = None) -> int:
        """Return the tensor that holds a value with its axes in this order."""
        value = torch.as_tensor(value)
        axes = axes or _in_order(value)
        if value not in self._stored:
            full = value.detach().float()[(None,) * (len(axes) - value.ndim)]
            return self.graph.constant(full.permute(axes).numpy())
        tensor, now = self._stored[value]
        if now == axes:
            return tensor
        moves = self.graph.integers([now.index(axis) for axis in axes])
        return self._apply(OPERATOR.TRANSPOSE, [tensor, moves], value, axes=axes).tensor

    def __torch_function__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        result, name = func(*args, **(kwargs or {})), func.__name__.strip("_")
        given = [each for arg in args for each in (arg if isinstance(arg, list | tuple) else [arg])]
        traced = any(isinstance(each, Tensor) and each in self._stored for each in given)
        unchanged = name in ("dropout", "float", "contiguous") and result is args[0]
        if traced and isinstance(result, Tensor) and not unchanged:
            if not hasattr(self, f"_on_{name}"):
                raise NotImplementedError(f"The exporter knows no `{name}`")
            self._stored[result] = getattr(self, f"_on_{name}")(result, *args, **(kwargs or {}))
        return result

    def _apply(
        self, code: int, inputs: list[int], result: Tensor, options: Any = None, axes: Axes = ()
    ) -> _Stored:
        axes = axes or _in_order(result)
        shape = [result.shape[axis] for axis in axes]
        return _Stored(self.graph.apply(code, inputs, shape, options), axes)

    def _weights(self, weight: Tensor, bias: Tensor | None) -> list[int]:
        bias = torch.zeros(len(weight)) if bias is None else bias
        return [self.graph.weights(values.detach().numpy()) for values in (weight, bias)]

    def _on_conv2d(self, result: Tensor, maps: Tensor, weight: Tensor, *rest: Any) -> _Stored:
        bias, stride, padding, dilation, groups = rest
        if groups != 1 or isinstance(padding, str):
            raise NotImplementedError("A convolution needs one group, and its padding in numbers")
        tensor = self.index(maps, _CHANNELS_LAST)
        if any(padding):  # TFLite's own padding is lopsided where PyTorch's is not
            margins = [(margin, margin) for margin in (0, *padding, 0)]
            shape = np.sum(margins, axis=1) + self.graph.shape(tensor)
            tensor = self.graph.apply(OPERATOR.PAD, [tensor, self.graph.integers(margins)], shape)
        inputs = [tensor, *self._weights(weight.permute(_CHANNELS_LAST), bias)]
        options = schema.Conv2DOptionsT(schema.Padding.VALID, *stride[::-1], 0, *dilation[::-1])
        return self._apply(OPERATOR.CONV_2D, inputs, result, options, _CHANNELS_LAST)

    def _on_linear(self, result: Tensor, rows: Tensor, weight: Tensor, bias: Tensor) -> _Stored:
        inputs = [self.index(rows), *self._weights(weight, bias)]
        options = schema.FullyConnectedOptionsT(keepNumDims=True)
        return self._apply(OPERATOR.FULLY_CONNECTED, inputs, result, options)

    def _elementwise(self, code: int, result: Tensor, *values: Any, inplace: bool = False) -> Any:
        known = [self._stored[value].axes for value in values if value in self._stored]
        if any(len(axes) != result.ndim for axes in known):
            raise NotImplementedError("Operands need the same number of axes")
        inputs = [self.index(value, known[0]) for value in values]
        return self._apply(code, inputs, result, axes=known[0])

    _on_relu = partialmethod(_elementwise, OPERATOR.RELU)
    _on_sigmoid = partialmethod(_elementwise, OPERATOR.LOGISTIC)
    _on_add = partialmethod(_elementwise, OPERATOR.ADD)
    _on_sub = partialmethod(_elementwise, OPERATOR.SUB)
    _on_mul = partialmethod(_elementwise, OPERATOR.MUL)
    _on_div = partialmethod(_elementwise, OPERATOR.DIV)

    def _on_softmax(self, result: Tensor, values: Tensor, dim: int, **_: Any) -> _Stored:
        dim %= values.ndim
        axes = (*(axis for axis in _in_order(values) if axis != dim), dim)
        options = schema.SoftmaxOptionsT(1.0)
        return self._apply(OPERATOR.SOFTMAX, [self.index(values, axes)], result, options, axes)

    def _on_sum(self, result: Tensor, values: Tensor, dim: int, keepdim: bool = False) -> _Stored:
        inputs = [self.index(values), self.graph.integers([dim % values.ndim])]
        return self._apply(OPERATOR.SUM, inputs, result, schema.ReducerOptionsT(keepdim))

    def _on_cat(self, result: Tensor, parts: Sequence[Tensor], dim: int = 0) -> _Stored:
        axes = next(self._stored[part].axes for part in parts if part in self._stored)
        options = schema.ConcatenationOptionsT(axes.index(dim % result.ndim))
        inputs = [self.index(part, axes) for part in parts]
        return self._apply(OPERATOR.CONCATENATION, inputs, result, options, axes)

    def _on_narrow(self, result: Tensor, values: Tensor, dim: int, start: int, _: int) -> _Stored:
        starts = [start * (axis == dim % values.ndim) for axis in _in_order(values)]
        inputs = [self.index(values), *map(self.graph.integers, (starts, result.shape))]
        return self._apply(OPERATOR.SLICE, inputs, result)

    def _on_detach(self, result: Tensor, values: Tensor) -> _Stored:
        return self._stored[values]

    def _on_permute(self, result: Tensor, values: Tensor, *order: int) -> _Stored:
        tensor, axes = self._stored[values]
        return _Stored(tensor, tuple(map(order.index, axes)))

    def _on_reshape(self, result: Tensor, values: Tensor, *_: Any) -> _Stored:
        inputs = [self.index(values), self.graph.integers(result.shape)]
        return self._apply(OPERATOR.RESHAPE, inputs, result)

    _on_flatten = _on_view = _on_reshape


def _in_order(value: Tensor) -> Axes:
    return tuple(range(value.ndim))
