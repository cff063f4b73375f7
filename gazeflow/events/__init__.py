"""Fixations, saccades and blinks, by streaming detectors that serve live and offline alike."""
