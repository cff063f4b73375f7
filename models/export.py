"""Write the trained network as a TFLite file, with LiteRT's own schema classes."""

from typing import Any

import flatbuffers
import numpy as np
from ai_edge_litert import schema_py_generated as schema
from torch import Tensor, nn
from torch.nn.utils import fuse_conv_bn_eval

from gazeflow.vision.eyes import PATCH_HEIGHT, PATCH_WIDTH

from .architecture import EyeNet

_OPERATOR, _RELU = schema.BuiltinOperator, schema.ActivationFunctionType.RELU
_EYES = 2


def export(net: EyeNet) -> bytes:
    graph = _Graph()
    maps = patches = graph.tensor((_EYES, PATCH_HEIGHT, PATCH_WIDTH, 3))
    nose = graph.tensor((_EYES, 2))
    for block in net.blocks:
        maps = graph.convolve(maps, fuse_conv_bn_eval(*block.children()))
    parts = [graph.dense(maps, net.from_eye), graph.dense(nose, net.from_nose)]
    add = schema.AddOptionsT(fusedActivationFunction=_RELU)
    hidden = graph.apply(_OPERATOR.ADD, parts, graph.shape(parts[0]), add)
    embedding = graph.dense(hidden, net.embed, _RELU)
    return graph.pack([patches, nose], [graph.dense(embedding, net.gaze), embedding])


class _Graph:
    """A tensor is known by its index."""

    def __init__(self) -> None:
        self._tensors: list[Any] = []
        self._operators: list[Any] = []
        self._buffers = [schema.BufferT()]  # the first is empty, for tensors with no content
        self._codes: list[int] = []

    def shape(self, tensor: int) -> tuple[int, ...]:
        return tuple(self._tensors[tensor].shape)

    def tensor(self, shape: tuple[int, ...], kind: str = "float32", buffer: int = 0) -> int:
        code, name = getattr(schema.TensorType, kind.upper()), str(len(self._tensors))
        self._tensors.append(schema.TensorT(list(shape), code, buffer, name))
        return len(self._tensors) - 1

    def constant(self, values: np.ndarray) -> int:
        self._buffers.append(schema.BufferT(np.frombuffer(values.tobytes(), np.uint8)))
        return self.tensor(values.shape, values.dtype.name, len(self._buffers) - 1)

    def weights(self, values: Tensor) -> int:
        """Store them at half precision. LiteRT widens them once, as it loads."""
        stored = self.constant(values.detach().half().numpy())
        return self.apply(_OPERATOR.DEQUANTIZE, [stored], self.shape(stored))

    def apply(
        self, code: int, inputs: list[int], shape: tuple[int, ...], options: Any = None
    ) -> int:
        if code not in self._codes:
            self._codes.append(code)
        output = self.tensor(shape)
        kind = getattr(schema.BuiltinOptions, type(options).__name__[:-1]) if options else 0
        index = self._codes.index(code)
        self._operators.append(schema.OperatorT(index, inputs, [output], kind, options))
        return output

    def convolve(self, maps: int, layer: nn.Conv2d) -> int:
        """Pad by one, as PyTorch did, then convolve and rectify."""
        assert layer.bias is not None
        count, height, width, channels = self.shape(maps)
        margins = self.constant(np.array([(0, 0), (1, 1), (1, 1), (0, 0)], np.int32))
        padded = self.apply(
            _OPERATOR.PAD, [maps, margins], (count, height + 2, width + 2, channels)
        )
        stride = layer.stride[0]
        return self.apply(
            _OPERATOR.CONV_2D,
            [padded, self.weights(layer.weight.permute(0, 2, 3, 1)), self.weights(layer.bias)],
            (count, height // stride, width // stride, layer.out_channels),
            schema.Conv2DOptionsT(schema.Padding.VALID, stride, stride, _RELU),
        )

    def dense(self, features: int, layer: nn.Linear, activation: int = 0) -> int:
        inputs = [features, self.weights(layer.weight), self.weights(layer.bias)]
        options = schema.FullyConnectedOptionsT(activation)
        return self.apply(_OPERATOR.FULLY_CONNECTED, inputs, (_EYES, layer.out_features), options)

    def pack(self, inputs: list[int], outputs: list[int]) -> bytes:
        model = schema.ModelT(
            version=3,
            operatorCodes=[schema.OperatorCodeT(code, builtinCode=code) for code in self._codes],
            subgraphs=[schema.SubGraphT(self._tensors, inputs, outputs, self._operators)],
            buffers=self._buffers,
        )
        builder = flatbuffers.Builder()
        builder.Finish(model.Pack(builder), b"TFL3")
        return bytes(builder.Output())
