"""Topics in a live stream of short texts."""

__version__ = "0.1.0"
