"""Build and read TFLite files, with LiteRT's own schema classes."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import flatbuffers
import numpy as np
from ai_edge_litert import schema_py_generated as schema

OPERATOR = schema.BuiltinOperator


class Builder:
    """A tensor is known by its index."""

    def __init__(self) -> None:
        self._tensors: list[Any] = []
        self._operators: list[Any] = []
        self._buffers = [schema.BufferT()]  # the first is empty, for tensors with no content
        self._codes: list[int] = []

    def shape(self, tensor: int) -> tuple[int, ...]:
        return tuple(self._tensors[tensor].shape)

    def tensor(self, shape: Sequence[int], kind: str = "float32", buffer: int = 0) -> int:
        code, name = getattr(schema.TensorType, kind.upper()), str(len(self._tensors))
        self._tensors.append(schema.TensorT(list(shape), code, buffer, name))
        return len(self._tensors) - 1

    def constant(self, values: np.ndarray) -> int:
        return self.tensor(values.shape, values.dtype.name, self._buffer(values.tobytes()))

    def integers(self, values: Sequence[Any]) -> int:
        return self.constant(np.array(values, np.int32))

    def weights(self, values: np.ndarray) -> int:
        """Store them at half precision. LiteRT widens them once, as it loads."""
        stored = self.constant(values.astype(np.float16))
        return self.apply(OPERATOR.DEQUANTIZE, [stored], values.shape)

    def apply(self, code: int, inputs: list[int], shape: Sequence[int], options: Any = None) -> int:
        if code not in self._codes:
            self._codes.append(code)
        output = self.tensor(shape)
        kind = getattr(schema.BuiltinOptions, type(options).__name__[:-1]) if options else 0
        index = self._codes.index(code)
        self._operators.append(schema.OperatorT(index, inputs, [output], kind, options))
        return output

    def pack(
        self, inputs: Mapping[str, int], outputs: Mapping[str, int], metadata: Mapping[str, bytes]
    ) -> bytes:
        ends = inputs, outputs
        for name, tensor in (*inputs.items(), *outputs.items()):
            self._tensors[tensor].name = name
        maps = ([schema.TensorMapT(*pair) for pair in end.items()] for end in ends)
        indices = (list(end.values()) for end in ends)
        model = schema.ModelT(
            version=3,
            operatorCodes=[schema.OperatorCodeT(code, builtinCode=code) for code in self._codes],
            subgraphs=[schema.SubGraphT(self._tensors, *indices, self._operators)],
            metadata=[schema.MetadataT(key, self._buffer(data)) for key, data in metadata.items()],
            buffers=self._buffers,
            signatureDefs=[schema.SignatureDefT(*maps, "serving_default")],
        )
        builder = flatbuffers.Builder()
        builder.Finish(model.Pack(builder), b"TFL3")
        return bytes(builder.Output())

    def _buffer(self, content: bytes) -> int:
        self._buffers.append(schema.BufferT(np.frombuffer(content, np.uint8)))
        return len(self._buffers) - 1


def layers(content: bytes) -> Iterator[list[np.ndarray]]:
    """Yield the weights and bias of each convolution and dense layer of a file built here."""
    model = schema.ModelT.InitFromPackedBuf(content)
    [graph], widened = model.subgraphs, {}
    for operator in graph.operators:
        code = model.operatorCodes[operator.opcodeIndex].builtinCode
        if code == OPERATOR.DEQUANTIZE:
            tensor = graph.tensors[operator.inputs[0]]
            values = model.buffers[tensor.buffer].data.view(np.float16).reshape(tensor.shape)
            widened[operator.outputs[0]] = values.astype(np.float32)
        elif code in (OPERATOR.CONV_2D, OPERATOR.FULLY_CONNECTED):
            yield [widened[tensor] for tensor in operator.inputs[1:]]
