"""A lab's own network in a graph."""

from pathlib import Path

from msgspec.structs import replace

from gazeflow.engine.graph import Graph, NodeSpec
from gazeflow.errors import UserError

_GAZE, _IRIS = "gazeflow.nodes.gaze:GazeEstimate", "gazeflow.nodes.iris:Iris"


def model_of(graph: Graph) -> Path | None:
    """Return the model of the last gaze node, which is the one that offline work reads."""
    models = _models(graph)
    return models[-1] if models else None


def with_model(graph: Graph, model: Path | None) -> Graph:
    """Lay `model` over any that the graph names, check them, and cut the crops that they read."""
    if model and not _models(graph):
        raise UserError("--model needs a graph with a `gaze` node.")
    if model:
        graph = _with_params(graph, _GAZE, model=str(model.absolute()))
    if not (paths := list(filter(None, _models(graph)))):
        return graph
    from gazeflow.vision.network import open_network  # which a graph of other nodes does not need

    faces = [open_network(path).reads_face for path in paths]
    return with_face_crop(graph) if any(faces) else graph


def with_face_crop(graph: Graph) -> Graph:
    return _with_params(graph, _IRIS, face_crop=True)


def _models(graph: Graph) -> list[Path | None]:
    named = (spec.params.get("model") for spec in graph.nodes.values() if spec.address == _GAZE)
    return [Path(path) if path else None for path in named]


def _with_params(graph: Graph, address: str, **params: object) -> Graph:
    def amended(spec: NodeSpec) -> NodeSpec:
        return replace(spec, params=spec.params | params) if spec.address == address else spec

    return replace(graph, nodes={name: amended(spec) for name, spec in graph.nodes.items()})
