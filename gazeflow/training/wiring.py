"""What a graph must do besides, to feed a lab's own network."""

from msgspec.structs import replace

from gazeflow.engine.graph import Graph


def with_params(graph: Graph, node_type: str, **params: object) -> Graph:
    """Return the graph with these parameters set on each node of that type."""
    nodes = {
        name: replace(spec, params=spec.params | params) if spec.type == node_type else spec
        for name, spec in graph.nodes.items()
    }
    return replace(graph, nodes=nodes)


def with_face_crop(graph: Graph) -> Graph:
    return with_params(graph, "iris", face_crop=True)
