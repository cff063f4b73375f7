"""From pixels to faces, heads and eyes."""
