"""From eyes and head to a point on the screen."""
