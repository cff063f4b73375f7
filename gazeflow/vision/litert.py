"""Run a TFLite model with LiteRT, on one thread."""

import struct

import cv2
from ai_edge_litert.interpreter import Interpreter
from flatbuffers.table import Table

from gazeflow.messages import Floats, Pixels
from gazeflow.stdio import stderr_muted


class Runner:
    """Write into `inputs[n]()`, and `run`. LiteRT refuses to run while such a view is kept."""

    def __init__(self, content: bytes, batch: int | None = None) -> None:
        with stderr_muted():  # LiteRT announces its delegate there, and has no switch for it
            self._interpreter = interpreter = Interpreter(model_content=content, num_threads=1)
            for tensor in interpreter.get_input_details() if batch else ():
                interpreter.resize_tensor_input(tensor["index"], [batch, *tensor["shape"][1:]])
            interpreter.allocate_tensors()
        self.inputs, self._outputs = (
            [interpreter.tensor(tensor["index"]) for tensor in tensors]
            for tensors in (interpreter.get_input_details(), interpreter.get_output_details())
        )
        for view in self.inputs:
            view().fill(0)
        self.run()  # the first run is slow

    def run(self) -> list[Floats]:
        """Return each output, flattened."""
        self._interpreter.invoke()
        return [output().flatten() for output in self._outputs]


class Model(Runner):
    """A model that takes RGB from `low` to 1. It is given BGR from 0 to 255."""

    def __init__(self, content: bytes, low: float = 0.0, batch: int | None = None) -> None:
        super().__init__(content, batch)
        self._low, self._step = low, (1 - low) / 255

    def __call__(self, images: Pixels) -> list[Floats]:
        rgb = cv2.cvtColor(images.reshape(1, -1, 3), cv2.COLOR_BGR2RGB)
        # Only a scaling, but OpenCV is still in the cache from the crop, and NumPy's casts are not.
        [view] = self.inputs
        cv2.addWeighted(rgb, self._step, rgb, 0, self._low, view().reshape(rgb.shape), cv2.CV_32F)
        return self.run()


def with_output(content: bytes, tensor_index: int) -> bytes:
    """Return the model with an inner tensor as one more output.

    Offsets in a flatbuffer point forward, so a longer list of outputs can go at the file's end.
    """
    third_field = 8  # both Model.subgraphs and SubGraph.outputs in TFLite's schema
    model = Table(content, struct.unpack_from("<I", content)[0])
    graph = Table(content, model.Indirect(model.Vector(model.Offset(third_field))))
    field = graph.Offset(third_field)
    outputs = struct.unpack_from(f"<{graph.VectorLen(field)}i", content, graph.Vector(field))
    patched = bytearray(content + bytes(-len(content) % 4))
    struct.pack_into("<I", patched, graph.Pos + field, len(patched) - graph.Pos - field)
    count = len(outputs) + 1
    return bytes(patched + struct.pack(f"<I{count}i", count, *outputs, tensor_index))
