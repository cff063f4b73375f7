"""A lab's own network: a TFLite file that names its inputs, and gives a point on the screen."""

import math
import zlib
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
from ai_edge_litert import schema_py_generated as schema

from gazeflow.errors import UserError, suggest
from gazeflow.messages import Eyes, Head, Screen
from gazeflow.vision.inputs import INPUTS
from gazeflow.vision.litert import Runner
from gazeflow.vision.network import GazeNetwork, Network, Sight, bundled

MAX_BYTES = 200_000_000
SCREEN_KEY = "gazeflow_screen"  # in the file's metadata
OUTPUTS = {"point": (1, 2), "embedding": (1, 128), "off_screen": (1, 1)}  # only the first is a must
_DOUBT_DEG = 3.0  # such a network tells none of its own
_ADVICE = "Give a file from `gazeflow train`."


class TrainedNetwork:
    def __init__(self, content: bytes, name: str) -> None:
        self._model, described = Runner(content), _describe(content)
        inputs, outputs = _ends(described)
        for key, tensor in inputs.items():
            if key not in INPUTS:
                raise UserError(
                    f"{name} has an input '{key:.80}' that gazeflow cannot give."
                    f" {suggest(key, INPUTS)}"
                )
            _check(f"The input '{key}' of {name}", tensor, INPUTS[key].shape)
        if "point" not in outputs:
            raise UserError(f"{name} has no output 'point'. {_ADVICE}")
        for key in OUTPUTS.keys() & outputs.keys():
            _check(f"The output '{key}' of {name}", outputs[key], OUTPUTS[key])
        self.name, self.crc32, self.reads_face = name, zlib.crc32(content), "face" in inputs
        self.screen = _screen(described, name)
        self._inputs, self._outputs = [INPUTS[key] for key in inputs], list(outputs)

    def see(self, eyes: Eyes, head: Head) -> Sight:
        for view, read in zip(self._model.inputs, self._inputs, strict=True):
            view()[...] = read(eyes, head)
        results = dict(zip(self._outputs, self._model.run(), strict=True))
        x, y = results["point"].tolist()
        if not math.isfinite(x + y):
            raise UserError(f"The output 'point' of {self.name} is not a number. Train it anew.")
        # As a ray to that point, so that all that follows is the same for every network.
        x_mm, y_mm = (x - 0.5) * self.screen.width_mm, y * self.screen.height_mm
        ray = (-x_mm - head.x_mm) / head.z_mm, (y_mm - head.y_mm) / head.z_mm, -1.0
        embedding = results.get("embedding", np.zeros(OUTPUTS["embedding"], np.float32))
        off_screen = "off_screen" in results and results["off_screen"].item() > 0.5
        return Sight(ray, _DOUBT_DEG, embedding.reshape(2, -1), off_screen)


def read_network(path: Path) -> Network:
    try:
        with path.open("rb") as file:
            content = file.read(MAX_BYTES + 1)
    except OSError as error:
        raise UserError(f"Cannot read the model {path}: {error.strerror}.") from error
    if len(content) > MAX_BYTES:
        raise UserError(f"{path} is over {MAX_BYTES // 10**6} MB, too large for a model.")
    if content[4:8] != b"TFL3":
        raise UserError(f"{path} is not a TFLite model. {_ADVICE}")
    try:
        Runner(content)
    except (ValueError, RuntimeError) as error:
        cause = " ".join(str(error).split()).rstrip(".")
        raise UserError(f"LiteRT cannot run {path}: {cause:.200}. {_ADVICE}") from error
    if _layout(_describe(content)) == _layout(_describe(bundled())):
        return GazeNetwork(content, str(path))  # as from `python -m gazeflow.models`
    return TrainedNetwork(content, str(path))


def _describe(content: bytes) -> Any:
    return schema.ModelT.InitFromPackedBuf(content)


def _ends(model: Any) -> tuple[dict[str, Any], dict[str, Any]]:
    """Return the inputs and the outputs by name: the signature's, where converters put them."""
    graph, signature = model.subgraphs[0], (model.signatureDefs or [schema.SignatureDefT()])[0]

    def named(indices: Any, entries: Any) -> dict[str, Any]:
        names = {entry.tensorIndex: entry.name for entry in entries or ()}
        tensors = {names.get(n) or graph.tensors[n].name or b"": graph.tensors[n] for n in indices}
        return {name.decode(errors="replace"): tensor for name, tensor in tensors.items()}

    return named(graph.inputs, signature.inputs), named(graph.outputs, signature.outputs)


def _layout(model: Any) -> list[list[tuple[tuple[int, ...], int]]]:
    return [[(_shape(tensor), tensor.type) for tensor in end.values()] for end in _ends(model)]


def _shape(tensor: Any) -> tuple[int, ...]:
    return () if tensor.shape is None else tuple(tensor.shape.tolist())


def _check(what: str, tensor: Any, shape: tuple[int, ...]) -> None:
    if _shape(tensor) != shape:
        raise UserError(f"{what} has the shape {_shape(tensor)}, and must have {shape}.")
    if tensor.type != schema.TensorType.FLOAT32:
        raise UserError(f"{what} must be float32.")


def _screen(model: Any, name: str) -> Screen:
    for entry in model.metadata or ():
        if entry.name == SCREEN_KEY.encode():
            try:
                return msgspec.json.decode(bytes(model.buffers[entry.buffer].data), type=Screen)
            except (msgspec.DecodeError, TypeError) as error:
                raise UserError(f"The '{SCREEN_KEY}' of {name} is damaged. {_ADVICE}") from error
    return Screen()
