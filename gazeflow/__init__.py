"""Turn a webcam into a real-time eye tracker that other programs subscribe to."""

DEFAULT_PORT = 5570
