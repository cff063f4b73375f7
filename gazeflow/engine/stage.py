"""Call a node, in the same way whether it has a process of its own or not."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from threading import Lock
from typing import Any

from msgspec import ValidationError

from gazeflow.engine import catalog
from gazeflow.engine.graph import NodeSpec
from gazeflow.engine.node import Tick
from gazeflow.errors import UserError, suggest


def fetch_files(specs: Iterable[NodeSpec]) -> None:
    """Let each type download what it needs: once, rather than in every process at a time."""
    for spec in specs:
        if fetch := getattr(catalog.load(spec.address).cls, "fetch", None):
            fetch()


class Stage:
    def __init__(self, spec: NodeSpec) -> None:
        self.type = catalog.load(spec.address)
        params = self.type.params
        self.node = self.type.cls(
            **{k: params[k].convert(v, Path()) for k, v in spec.params.items()}
        )
        self._early = [name for name in self.type.early_inputs if name in spec.inputs]
        self._begun: Tick | None = None
        self.busy = Lock()  # with a frame or a command

    def begin(self, tick: Tick, inputs: Mapping[str, Any]) -> None:
        """Do what can be done with the inputs that have come so far."""
        if tick == self._begun or not all(name in inputs for name in self._early):
            return
        self._begun = tick
        if tick.cut:
            self._call("reset")
        if self._early:
            self.node.prepare(**{name: inputs[name] for name in self._early})

    def step(self, tick: Tick, inputs: Mapping[str, Any]) -> dict[str, Any]:
        """Return the value of each output."""
        self.begin(tick, inputs)
        if self.type.takes_tick:
            return self._by_port(self.node.process(tick=tick, **inputs))
        return self._by_port(self.node.process(**inputs))

    def command(self, name: str, given: Mapping[str, Any]) -> Any:
        known, arguments = self.type.commands[name], {}
        for key, value in given.items():
            if key not in known:
                raise UserError(f"'{name}' takes no '{key:.80}'. {suggest(key, known)}")
            try:
                arguments[key] = known[key].convert(value, Path())
            except ValidationError as error:
                raise UserError(f"The '{key}' of '{name}' is wrong. {error}.") from error
        if missing := [key for key in known if known[key].required and key not in given]:
            raise UserError(f"'{name}' needs {' and '.join(missing)}.")
        return getattr(self.node, catalog.COMMAND_PREFIX + name)(**arguments)

    def finish(self) -> dict[str, Any]:
        """Return the last word of each output that has one."""
        return self._call("finish") or {}

    def close(self) -> None:
        self._call("close")

    def _call(self, hook: str) -> Any:
        return getattr(self.node, hook)() if hasattr(self.node, hook) else None

    def _by_port(self, result: Any) -> dict[str, Any]:
        if self.type.returns_tuple:
            return dict(zip(self.type.outputs, result, strict=True))
        return dict.fromkeys(self.type.outputs, result)
