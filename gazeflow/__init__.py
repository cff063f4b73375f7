"""Turn a webcam into a real-time eye tracker that other programs subscribe to."""

TYPE_CHECKING = False  # spares the import of `typing`
if TYPE_CHECKING:
    from gazeflow.client.tracker import Tracker, connect, start
    from gazeflow.client.types import Blink, Fixation, Gaze, Head, Marker, Pupil, Saccade, Status
    from gazeflow.errors import UserError

DEFAULT_PORT = 5570
MAX_PIXELS = 4096 * 4096  # of a frame

__all__ = [
    "Blink", "Fixation", "Gaze", "Head", "Marker", "Pupil", "Saccade", "Status", "Tracker",
    "UserError", "connect", "start",
]  # fmt: skip

if not TYPE_CHECKING:

    def __getattr__(name):
        """Load the client on first use, as every command and node imports this package too."""
        if name not in __all__:
            raise AttributeError(f"module 'gazeflow' has no attribute '{name}'")
        from gazeflow.client import tracker, types

        return getattr(types, name, None) or getattr(tracker, name)
