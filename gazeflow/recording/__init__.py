"""Recordings: a folder of plain tables, its replay, and its export."""
