"""From samples to a study's tables and report."""
