"""The gaze network, and the code that renders its data and trains it. See README.md."""
