"""Find node types, and read their parameters and ports from their type annotations."""

import inspect
import os
import sys
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from importlib import import_module
from importlib.metadata import entry_points
from pathlib import Path
from types import NoneType, UnionType
from typing import Annotated, Any, Union, get_args, get_origin, get_type_hints

import msgspec

from gazeflow.engine.node import Location
from gazeflow.errors import UserError, explain, suggest

GROUP = "gazeflow.nodes"
ONLY_OUTPUT = "out"
COMMAND_PREFIX = "on_"


@dataclass(frozen=True)
class Argument:
    """A parameter, or an input port."""

    annotation: Any
    default: Any = inspect.Parameter.empty

    @property
    def required(self) -> bool:
        return self.default is inspect.Parameter.empty

    @property
    def description(self) -> str:
        notes = getattr(self.annotation, "__metadata__", ())
        return " ".join(filter(None, (getattr(note, "description", None) for note in notes)))

    def convert(self, value: Any, folder: Path) -> Any:
        """Return a plain value as the annotated type. Paths are relative to `folder`."""

        def path(kind: type, text: Any) -> Any:
            if not isinstance(text, str) or kind not in (Path, Location):
                raise TypeError(f"Expected {'text' if kind in (Path, Location) else kind.__name__}")
            full = folder.absolute() / os.path.expanduser(text)  # noqa: PTH111, never raises
            if kind is Path:
                return full
            is_file = not text.isdecimal() and os.path.isfile(full)  # noqa: PTH113, never raises
            return Location(full if is_file else text)

        return msgspec.convert(value, self.annotation, strict=False, dec_hook=path)


@dataclass(frozen=True)
class NodeType:
    cls: type
    params: dict[str, Argument]
    inputs: dict[str, Argument]
    outputs: dict[str, Any]
    commands: dict[str, dict[str, Argument]]
    early_inputs: tuple[str, ...]  # those of `prepare`
    is_source: bool
    takes_tick: bool
    returns_tuple: bool

    @property
    def summary(self) -> str:
        return (inspect.getdoc(self.cls) or "").partition("\n")[0]


@cache
def installed() -> dict[str, str]:
    """Return where each installed type is, as `module:Class`."""
    return {point.name: point.value for point in entry_points(group=GROUP)}


def locate(name: str, folder: Path) -> str:
    """Return the full address of a type as a graph in `folder` names it."""
    module, colon, cls = name.rpartition(":")
    if colon:
        return f"{folder.absolute() / module}:{cls}" if module.endswith(".py") else name
    if name not in (known := installed()):
        own = f" For a node of your own, write {name}:ClassName." if "." in name else ""
        raise UserError(f"Unknown node type '{name}'. {suggest(name, known)}{own}")
    return known[name]


@cache
def load(address: str) -> NodeType:
    """Import `module:Class` or `/path/file.py:Class`."""
    where, _, name = address.rpartition(":")
    try:
        module = _import_file(Path(where)) if where.endswith(".py") else import_module(where)
        classes = dict(inspect.getmembers(module, inspect.isclass))
        if name not in classes:
            own = [key for key, cls in classes.items() if cls.__module__ == module.__name__]
            raise UserError(f"{where} has no class '{name}'. {suggest(name, own)}")
        return _describe(classes[name])
    except UserError:
        raise
    except Exception as error:
        raise UserError(f"Cannot load {address}: {explain(error)}") from error


def _import_file(path: Path) -> Any:
    """Import a file by its name, so that it and its neighbours can share types."""
    if not path.is_file():
        raise UserError(f"There is no file {path}.")
    if str(path.parent) not in sys.path:
        sys.path.append(str(path.parent))
    module = import_module(path.stem)
    if Path(getattr(module, "__file__", None) or "").resolve() != path.resolve():
        raise UserError(f"Python has another module named '{path.stem}'. Rename {path}.")
    return module


def _describe(cls: Any) -> NodeType:
    is_source = hasattr(cls, "frames")
    method = getattr(cls, "frames" if is_source else "process", None)
    if method is None:
        raise UserError(f"{cls.__name__} is no node: give it a method `process`.")
    if (result := get_type_hints(method).get("return")) is None:
        raise UserError(
            f"{method.__qualname__} needs a return type; write `-> None` for no output."
        )
    inputs = {} if is_source else _arguments(method)
    takes_tick = inputs.pop("tick", None) is not None
    early = tuple(_arguments(cls.prepare)) if hasattr(cls, "prepare") else ()
    if not set(early) <= set(inputs):
        raise UserError(f"{cls.__name__}.prepare may take only inputs that `process` takes.")
    if is_source:
        result = _frame_type(method.__qualname__, result)
    returns_tuple = not is_source and hasattr(result, "_fields")
    if returns_tuple:
        outputs = get_type_hints(result)
    else:
        outputs = {} if result is NoneType else {ONLY_OUTPUT: result}
    params = {} if cls.__init__ is object.__init__ else _arguments(cls.__init__)
    commands = {
        name.removeprefix(COMMAND_PREFIX): _arguments(getattr(cls, name))
        for name in dir(cls)
        if name.startswith(COMMAND_PREFIX)
    }
    for arguments in (params, inputs, *commands.values()):
        for argument in arguments.values():
            msgspec.msgpack.Decoder(argument.annotation)  # refuses what cannot travel
    return NodeType(
        cls, params, inputs, outputs, commands, early, is_source, takes_tick, returns_tuple
    )


def _frame_type(name: str, result: Any) -> Any:
    """Return T of `Iterator[tuple[float, T | None]]`."""
    match [get_args(item) for item in get_args(result)[:1]]:
        case [(_, value)]:
            return Union[tuple(member for member in _members(value) if member is not NoneType)]  # noqa: UP007
    raise UserError(f"{name} must return Iterator[tuple[float, YourType]].")


def _arguments(method: Callable[..., Any]) -> dict[str, Argument]:
    hints = get_type_hints(method, include_extras=True)
    _, *parameters = inspect.signature(method).parameters.values()
    for parameter in parameters:
        if parameter.name not in hints:
            raise UserError(f"{method.__qualname__} needs a type for '{parameter.name}'.")
    return {p.name: Argument(hints[p.name], p.default) for p in parameters}


def _members(annotation: Any) -> tuple[Any, ...]:
    if get_origin(annotation) is Annotated:
        return _members(get_args(annotation)[0])
    if get_origin(annotation) in (Union, UnionType):
        return tuple(member for part in get_args(annotation) for member in _members(part))
    return (annotation,)


def fits(output: Any, wanted: Any) -> bool:
    """Whether every value of an output is one that an input takes."""
    return wanted is Any or all(member in _members(wanted) for member in _members(output))


def type_name(annotation: Any) -> str:
    def one(member: Any) -> str:
        if arguments := get_args(member):
            return f"{member.__name__}[{', '.join(map(type_name, arguments))}]"
        return "None" if member is NoneType else getattr(member, "__name__", repr(member))

    return " | ".join(map(one, _members(annotation)))
