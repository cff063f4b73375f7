from collections.abc import Callable
from functools import partial

import click

from gazeflow import DEFAULT_PORT
from gazeflow.cli import _options
from gazeflow.errors import UserError

_PROBE_FRAMES = 20
_SLOW_FPS = 20


@click.command()
@click.option("--port", type=_options.PORT, default=DEFAULT_PORT, show_default=True)
def command(port: int) -> None:
    """Check the models, the port, your profile and each camera."""
    from gazeflow.capture import cameras

    checks: dict[str, Callable[[], str]] = {
        "models": _models,
        "port": partial(_port, port),
        "profile": _profile,
    }
    for number, name in (cameras.names() or {0: "default"}).items():
        checks[f"camera {number} ({name})"] = partial(_camera, number)
    failed = []
    for name, check in checks.items():
        try:
            click.echo(f"{click.style('ok  ', fg='green')} {name}: {check()}")
        except UserError as error:
            click.echo(f"{click.style('FAIL', fg='red')} {name}: {error}")
            failed.append(name)
    if failed:
        raise UserError(f"See the advice above for: {', '.join(failed)}.")


def _models() -> str:
    from gazeflow.vision import weights

    weights.ensure()
    return f"all three match their hashes, in {weights.folder()}"


def _port(port: int) -> str:
    import zmq

    from gazeflow.engine.outlet import bind_public
    from gazeflow.wire import control_port

    with zmq.Context() as context:
        for number in (port, control_port(port)):
            bind_public(context, number).close()
    return f"{port} is free, and so is {control_port(port)} for commands"


def _profile() -> str:
    from gazeflow.calibration.profile import load
    from gazeflow.storage import default_profile_path

    if not (path := default_profile_path()).exists():
        return "none yet, so gaze is rough. `gazeflow calibrate` makes one."
    screen = load(path).screen
    return f"{path}, for a screen of {screen.width_px}x{screen.height_px}"


def _camera(number: int) -> str:
    from gazeflow.capture.sources import probe_camera

    size, codec, fps = probe_camera(number, _PROBE_FRAMES)
    granted = f"{size} {codec} at {fps:.0f} FPS"
    if fps >= _SLOW_FPS:
        return granted
    if codec == "MJPG":
        raise UserError(f"Only {granted}. Cameras slow down in the dark: add light.")
    raise UserError(f"Only {granted}. Raw frames fill the bus: use --set capture.size=640x480.")
