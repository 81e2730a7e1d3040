"""Users' text on a terminal."""


def printable(text: str) -> str:
    """Escape control characters, so that users' text cannot steer the terminal."""
    return "".join(c if c.isprintable() else c.encode("unicode_escape").decode() for c in text)
