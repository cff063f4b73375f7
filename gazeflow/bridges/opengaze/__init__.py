"""Gazepoint's Open Gaze API 2, as PyGaze and PsychoPy speak it."""
