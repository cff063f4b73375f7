"""Check a draft whole, and turn it into a graph."""

from collections.abc import Iterator
from contextlib import contextmanager
from graphlib import CycleError, TopologicalSorter
from pathlib import Path
from typing import Annotated, Any

import msgspec

from gazeflow.engine import catalog
from gazeflow.engine.catalog import Argument, NodeType, type_name
from gazeflow.engine.draft import Draft, NodeDraft, Value
from gazeflow.engine.graph import Graph, NodeSpec, Port
from gazeflow.errors import UserError, suggest

MAX_NODES = 64
_SETTINGS = {
    "port": Annotated[int, msgspec.Meta(ge=1, le=65535)],
    "in_flight": Annotated[int, msgspec.Meta(ge=1, le=8)],
}


def check(draft: Draft) -> Graph:
    if not 0 < len(draft.nodes) <= MAX_NODES:
        raise UserError(f"{draft.file}: A graph needs `nodes`, from 1 to {MAX_NODES} of them.")
    located = {name: _locate(name, node) for name, node in draft.nodes.items()}
    types = {name: catalog.load(address) for name, (_, address) in located.items()}
    specs = {
        name: NodeSpec(
            *located[name],
            _params(name, node, types[name]),
            _inputs(name, node, types),
            tuple(types[name].commands),
            _on_demand(node, types[name]),
        )
        for name, node in draft.nodes.items()
    }
    order = _order(draft, specs, types)
    for name in order:
        _check_port_types(name, draft.nodes[name], specs[name], types)
    if "status" in draft.publish:
        raise draft.publish["status"].error("The topic 'status' is the engine's. Rename yours.")
    return Graph(
        nodes={name: specs[name] for name in order},
        publish={topic: _port(value, types) for topic, value in draft.publish.items()},
        **{
            key: _convert(key, value, Argument(_SETTINGS[key]))
            for key, value in draft.settings.items()
        },
    )


def set_everywhere(
    draft: Draft, param: str, data: str | None, where: str, *, as_default: bool = False
) -> None:
    """Set a parameter on each node that has one of that name."""
    value = Value(data, data, where, Path())
    takers = [
        node
        for name, node in draft.nodes.items()
        if param in catalog.load(_locate(name, node)[1]).params
    ]
    if not takers and data is not None and not as_default:
        raise value.error(f"No node in {draft.file} has a parameter '{param}'.")
    for node in takers:
        if not (as_default and param in node.params):
            node.params[param] = value


@contextmanager
def _at(value: Value) -> Iterator[None]:
    try:
        yield
    except UserError as error:
        raise value.error(str(error)) from error


def _locate(name: str, node: NodeDraft) -> tuple[str, str]:
    if node.type is None:
        raise node.name.error(f"Node '{name}' needs a `type`. `gazeflow nodes` lists them.")
    with _at(node.type):
        address = catalog.locate(node.type.data, node.type.folder)
        catalog.load(address)
    return node.type.data, address


def _check_names(
    what: str, name: str, node: NodeDraft, given: dict[str, Value], known: dict[str, Argument]
) -> None:
    for key, value in given.items():
        if key not in known:
            raise value.error(f"Node '{name}' has no {what} '{key}'. {suggest(key, known)}")
    for key, argument in known.items():
        if argument.required and key not in given:
            kind = type_name(argument.annotation)
            raise node.name.error(f"Node '{name}' needs the {what} '{key}' ({kind}).")


def _params(name: str, node: NodeDraft, kind: NodeType) -> dict[str, Any]:
    _check_names("parameter", name, node, node.params, kind.params)
    return {key: _convert(key, value, kind.params[key]) for key, value in node.params.items()}


def _on_demand(node: NodeDraft, kind: NodeType) -> bool:
    if not (node.on_demand and _convert("on_demand", node.on_demand, Argument(bool))):
        return False
    if kind.outputs or not kind.commands:
        raise node.on_demand.error("Only a node with commands and no outputs can be on demand.")
    return True


def _convert(key: str, value: Value, argument: Argument) -> Any:
    """Return a checked value in plain types, with its paths made absolute."""
    problems = []
    # YAML takes `007` and `no` for a number and a truth, where text may be meant.
    for data in [value.data] if value.text is None else [value.data, value.text]:
        try:
            return msgspec.to_builtins(argument.convert(data, value.folder), enc_hook=str)
        except msgspec.ValidationError as error:
            problems.append(error)
    shown = value.data if value.text is None else value.text
    message = f"'{key}' cannot be {shown!r:.80}. {problems[0]}. {argument.description}"
    raise value.error(message.rstrip())


def _inputs(name: str, node: NodeDraft, types: dict[str, NodeType]) -> dict[str, Port]:
    _check_names("input", name, node, node.inputs, types[name].inputs)
    if not node.inputs and not types[name].is_source:
        raise node.name.error(f"Node '{name}' has no inputs, so it would never run.")
    return {key: _port(value, types) for key, value in node.inputs.items()}


def _port(value: Value, types: dict[str, NodeType]) -> Port:
    """Resolve `node.port`. A bare node means its first output."""
    node, _, port = value.data.partition(".")
    if node not in types:
        raise value.error(f"There is no node '{node}'. {suggest(node, types)}")
    if not (outputs := types[node].outputs):
        raise value.error(f"Node '{node}' has no outputs.")
    if port and port not in outputs:
        raise value.error(f"Node '{node}' has no output '{port}'. {suggest(port, outputs)}")
    return Port(node, port or next(iter(outputs)))


def _order(draft: Draft, specs: dict[str, NodeSpec], types: dict[str, NodeType]) -> list[str]:
    feeds = {name: [port.node for port in spec.inputs.values()] for name, spec in specs.items()}
    try:
        order = list(TopologicalSorter(feeds).static_order())
    except CycleError as error:
        cycle = error.args[1]
        wires = specs[cycle[1]].inputs
        wire = next(key for key, port in wires.items() if port.node == cycle[0])
        message = f"The graph has a cycle: {' -> '.join(cycle)}."
        raise draft.nodes[cycle[1]].inputs[wire].error(message) from None
    first, *others = (name for name in specs if types[name].is_source)
    if others:
        message = f"A graph has one source, and '{first}' is one already."
        raise draft.nodes[others[0]].name.error(message)
    return order


def _check_port_types(
    name: str, node: NodeDraft, spec: NodeSpec, types: dict[str, NodeType]
) -> None:
    for key, port in spec.inputs.items():
        wanted, given = types[name].inputs[key].annotation, types[port.node].outputs[port.name]
        if not catalog.fits(given, wanted):
            fitting = [
                other if len(kind.outputs) == 1 else f"{other}.{output}"
                for other, kind in types.items()
                for output, annotation in kind.outputs.items()
                if other != name and catalog.fits(annotation, wanted)
            ]
            wire = node.inputs[key]
            raise wire.error(
                f"Input '{key}' of '{name}' takes {type_name(wanted)}, but '{wire.data}' gives"
                f" {type_name(given)}." + (f" Did you mean '{fitting[0]}'?" if fitting else "")
            )
