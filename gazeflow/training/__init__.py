"""Collect, review and train on a lab's own labelled frames."""
