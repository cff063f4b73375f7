"""The page that a running graph serves."""
