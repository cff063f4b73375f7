"""Show a URL to others."""

import re


def without_secrets(url: str) -> str:
    """Leave out the user, the password and the query, which may hold a key."""
    return re.sub(r"(?<=://)[^/]*@|\?.*", "", url)
