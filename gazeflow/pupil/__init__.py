"""The pupil in close-ups from an eye camera."""
