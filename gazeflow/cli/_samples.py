"""What the commands that read samples share: an option for each field of their settings."""

from collections.abc import Callable
from dataclasses import fields
from typing import TYPE_CHECKING, Any, TypeVar, get_args

import click
import msgspec
from msgspec import inspect

from gazeflow.cli._options import F, Positive, Size
from gazeflow.errors import UserError
from gazeflow.events.settings import METHODS

if TYPE_CHECKING:
    from gazeflow.messages import Screen

T = TypeVar("T")


def screen(*, required: bool) -> Callable[[F], F]:
    def decorate(command: F) -> F:
        for name, kind, text in (
            ("--distance-mm", Positive(), "From the eyes to the screen."),
            ("--screen-mm", Size(), "The screen's size in millimetres."),
            ("--screen", Size(), "The screen's size in pixels."),
        ):
            command = click.option(name, type=kind, required=required, help=text)(command)
        return command

    return decorate


def method(*names: str, **how: Any) -> Callable[[F], F]:
    kind = click.Choice(list(METHODS), case_sensitive=False)
    return click.option("--method", *names, type=kind, show_default=True, **how)


def geometry(options: dict[str, Any]) -> "Screen | None":
    """Return the screen, if the options describe one."""
    from gazeflow.messages import Screen

    parts = [options[name] for name in ("screen", "screen_mm", "distance_mm")]
    if any(parts) and not all(parts):
        raise UserError("Give --screen, --screen-mm and --distance-mm together.")
    return Screen.of(*parts) if all(parts) else None


def options_for(*classes: Any) -> Callable[[F], F]:
    def decorate(command: F) -> F:
        for field in reversed([field for cls in classes for field in fields(cls)]):
            annotation, meta = get_args(field.type)
            kind = inspect.type_info(annotation)
            flag, how = _flag(field.name), dict[str, Any](help=meta.description)
            match kind.types[0] if isinstance(kind, inspect.UnionType) else kind:
                case inspect.BoolType():
                    flag += f"/--no-{flag[2:]}" if field.default is None else ""
                    how["is_flag"] = True
                case inspect.LiteralType(values):
                    how["type"] = click.Choice(values, case_sensitive=False)
                case inspect.StrType():
                    how["metavar"] = "NAME"
                case _:
                    how["type"] = float
            command = click.option(flag, default=field.default, show_default=True, **how)(command)
        return command

    return decorate


def build(cls: type[T], options: dict[str, Any]) -> T:
    """Return the settings that these options hold."""
    try:
        return msgspec.convert(options, cls)
    except msgspec.ValidationError as error:
        problem, _, name = str(error).rstrip("`").partition(" - at `$.")
        raise UserError(f"{_flag(name)} cannot be {options[name]}. {problem}.") from error


def _flag(name: str) -> str:
    return "--" + name.replace("_", "-")
