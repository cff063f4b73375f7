"""The `gazeflow` command. Each module here with a `command` is one of its commands."""

import os
import pkgutil
from importlib import import_module
from typing import Any

import click

from gazeflow import MAX_PIXELS
from gazeflow.errors import UserError, suggest

# Read when the libraries load, and inherited by the nodes. A frame's work is too small to share
# out, and idle pools spin. OpenCV and FFmpeg would otherwise write over our own messages.
_ENVIRONMENT = {
    "OPENBLAS_NUM_THREADS": "1",
    "OPENCV_FOR_THREADS_NUM": "1",
    "OPENCV_LOG_LEVEL": "SILENT",
    "OPENCV_FFMPEG_LOGLEVEL": "-8",
    "OPENCV_VIDEOIO_MSMF_ENABLE_HW_TRANSFORMS": "0",  # or some cameras take very long to open
    "OPENCV_IO_MAX_IMAGE_PIXELS": str(MAX_PIXELS),  # so that a huge image is never decoded
}


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return [module.name for module in pkgutil.iter_modules(__path__) if module.name[0] != "_"]

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command:
        if cmd_name not in (names := self.list_commands(ctx)):
            ctx.fail(f"No command '{cmd_name}'. {suggest(cmd_name, names)}")
        command: click.Command = import_module(f"{__name__}.{cmd_name}").command
        return command

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        # Such bytes crash OpenCV, and fit in no message.
        for text in (*args, os.getcwd()):  # noqa: PTH109
            if (shown := text.encode(errors="replace").decode()) != text:
                raise click.ClickException(f"The name {shown} is not UTF-8. Rename it.")
        return super().parse_args(ctx, args)

    def invoke(self, ctx: click.Context) -> Any:
        for name, value in _ENVIRONMENT.items():
            os.environ.setdefault(name, value)
        try:
            return super().invoke(ctx)
        except UserError as error:
            raise click.ClickException(str(error)) from error


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="gazeflow")
def main() -> None:
    """Turn a webcam into an eye tracker that other programs subscribe to."""
