"""Read a graph's YAML into a draft, in which every value knows where it was written."""

import os
import re
from collections.abc import Collection
from dataclasses import dataclass, field
from importlib.resources import files
from pathlib import Path
from typing import Any, NamedTuple

import yaml

from gazeflow.errors import UserError, suggest

MAX_BYTES = 100_000
MAX_DEPTH = 20
MAX_VALUES = 20_000  # with aliases written out; a long text counts once for each 100 characters
_BUNDLED = Path(str(files("gazeflow.graphs")))
_NAME = re.compile(r"\w[\w-]{0,63}")


class Value(NamedTuple):
    data: Any
    text: str | None  # as it was typed, if it is a single word or number
    where: str
    folder: Path  # that its paths start from

    def error(self, message: str) -> UserError:
        return UserError(f"{self.where}: {message}")


@dataclass
class NodeDraft:
    name: Value
    type: Value | None = None
    on_demand: Value | None = None
    params: dict[str, Value] = field(default_factory=dict)
    inputs: dict[str, Value] = field(default_factory=dict)


@dataclass
class Draft:
    file: Path
    nodes: dict[str, NodeDraft] = field(default_factory=dict)
    publish: dict[str, Value] = field(default_factory=dict)
    settings: dict[str, Value] = field(default_factory=dict)

    def set(self, assignment: str) -> None:
        """Apply `node.param=value` from a command line."""
        target, equals, text = assignment.partition("=")
        name, dot, param = target.strip().partition(".")
        value = Value(text, text, f"--set {target}", Path())
        if not (equals and dot):
            raise value.error("Write it as node.param=value.")
        if name not in self.nodes:
            raise value.error(f"There is no node '{name}'. {suggest(name, self.nodes)}")
        if text in ("", "null") or text[0] in "[{":
            reader = _Reader(text, value.where, Path())
            value = reader.value(reader.root) if reader.root else value._replace(data=None)
        self.nodes[name].params[param] = value


def bundled() -> list[str]:
    return sorted(path.stem for path in _BUNDLED.glob("*.yaml"))


def read(name: str, folder: Path = Path(), including: tuple[Path, ...] = ()) -> Draft:
    """Read a graph by its path from `folder`, or by a bundled graph's name."""
    file = _BUNDLED / f"{name}.yaml" if name in bundled() else folder / name
    try:
        with file.open("rb") as stream:
            content = stream.read(MAX_BYTES + 1)
    except FileNotFoundError:
        raise UserError(_not_found(name)) from None
    except OSError as error:
        raise UserError(f"Cannot read the graph {file}: {error.strerror}.") from error
    if len(content) > MAX_BYTES:
        raise UserError(f"{file} is over {MAX_BYTES // 1000} kB, too large for a graph.")
    reader = _Reader(content, str(file), file.parent)
    top = reader.mapping(
        reader.root, "a graph", ("include", "nodes", "publish", "port", "in_flight")
    )
    draft = Draft(file)
    if "include" in top:
        base = reader.word(*top.pop("include"))
        if len(including) >= MAX_DEPTH:
            raise base.error(f"Graphs include each other over {MAX_DEPTH} deep.")
        if file.resolve() in including:
            raise base.error("This graph includes itself.")
        if base.data not in bundled() and not os.path.isfile(file.parent / base.data):  # noqa: PTH113
            raise base.error(_not_found(base.data))
        draft = read(base.data, file.parent, (*including, file.resolve()))
        draft.file = file
    for key, (at, node) in top.items():
        if key == "nodes":
            _read_nodes(reader, node, draft)
        elif key == "publish":
            draft.publish |= reader.words(node, "publish")
        else:
            draft.settings[key] = reader.value(node, at)
    return draft


def _not_found(name: str) -> str:
    return f"'{name}' is neither a file nor a bundled graph. {suggest(Path(name).stem, bundled())}"


def _read_nodes(reader: "_Reader", nodes: yaml.Node, draft: Draft) -> None:
    for name, (at, body) in reader.mapping(nodes, "nodes").items():
        node = draft.nodes.setdefault(name, NodeDraft(reader.value(at)))
        parts = reader.mapping(body, f"node '{name}'", ("type", "params", "inputs", "on_demand"))
        if "type" in parts:  # a new type replaces an included node; without one, it is amended
            node = draft.nodes[name] = NodeDraft(reader.value(at), reader.word(*parts["type"]))
        if "on_demand" in parts:
            node.on_demand = reader.value(parts["on_demand"][1])
        if "params" in parts:
            params = reader.mapping(parts["params"][1], "params")
            node.params |= {key: reader.value(value, at) for key, (at, value) in params.items()}
        if "inputs" in parts:
            node.inputs |= reader.words(parts["inputs"][1], "inputs")


class _Reader:
    def __init__(self, content: bytes | str, name: str, folder: Path) -> None:
        self._name, self._folder = name, folder
        self._constructor = yaml.constructor.SafeConstructor()
        try:
            self.root: yaml.Node | None = yaml.compose(content, yaml.SafeLoader)
        except yaml.MarkedYAMLError as error:
            line = error.problem_mark.line + 1 if error.problem_mark else 1
            problem = f"{error.context}, {error.problem}" if error.context else error.problem
            hint = " Indent with spaces, not tabs." if "'\\t'" in str(problem) else ""
            raise UserError(f"{name}, line {line}: This is not YAML: {problem}.{hint}") from error
        except yaml.YAMLError as error:
            raise UserError(f"{name} is not YAML text. Save it as UTF-8.") from error
        except RecursionError:
            raise self._too_large() from None
        self._check_size()

    def _check_size(self) -> None:
        level, count = [self.root], 0
        for _ in range(MAX_DEPTH):
            below: list[yaml.Node | None] = []
            for node in level:
                if isinstance(node, yaml.CollectionNode):
                    if (count := count + len(node.value)) > MAX_VALUES:
                        raise self._too_large()
                    for item in node.value:
                        below += item if isinstance(item, tuple) else [item]
                elif node and (count := count + len(node.value) // 100) > MAX_VALUES:
                    raise self._too_large()
            level = below
        if level:
            raise self._too_large()

    def _too_large(self) -> UserError:
        return UserError(
            f"{self._name} nests over {MAX_DEPTH} deep, or has over {MAX_VALUES} values"
            " with its aliases written out."
        )

    def _error(self, at: yaml.Node | None, message: str) -> UserError:
        return UserError(f"{self._where(at)}: {message}")

    def _where(self, at: yaml.Node | None) -> str:
        return f"{self._name}, line {at.start_mark.line + 1}" if at else self._name

    def value(self, node: yaml.Node, at: yaml.Node | None = None) -> Value:
        try:
            data = self._constructor.construct_object(node, deep=True)
        except (yaml.YAMLError, ValueError, LookupError, AttributeError) as error:
            raise self._error(node, "Cannot read this value. Put it in quotes.") from error
        text = node.value if isinstance(node, yaml.ScalarNode) and data is not None else None
        return Value(data, text, self._where(at or node), self._folder)

    def word(self, at: yaml.Node, node: yaml.Node) -> Value:
        if not (value := self.value(node, at)).text:
            raise value.error(f"'{at.value}' needs one name as its value.")
        return value._replace(data=value.text)

    def words(self, node: yaml.Node, what: str) -> dict[str, Value]:
        return {key: self.word(*pair) for key, pair in self.mapping(node, what).items()}

    def mapping(
        self, node: yaml.Node | None, what: str, keys: Collection[str] = ()
    ) -> dict[str, tuple[yaml.Node, yaml.Node]]:
        """Return the key's and the value's node under each name. `keys` are the names allowed."""
        if node is None or node.tag.endswith(":null"):
            return {}
        if not isinstance(node, yaml.MappingNode):
            raise self._error(node, f"Write {what} as a map of `name: value`.")
        merged, pairs = {}, {}
        for at, value in node.value:
            key = at.value if isinstance(at, yaml.ScalarNode) else "..."
            if key == "<<":
                merged = self.mapping(value, what, keys)
            elif keys and key not in keys:
                raise self._error(at, f"Unknown key '{key}' in {what}. {suggest(key, keys)}")
            elif not _NAME.fullmatch(key):
                hint = (
                    "Put a space after the colon." if ":" in key else "Use letters, digits, _ or -."
                )
                raise self._error(at, f"'{key}' cannot be a name in {what}. {hint}")
            elif key in pairs:
                raise self._error(at, f"'{key}' stands twice in {what}.")
            else:
                pairs[key] = at, value
        return merged | pairs
