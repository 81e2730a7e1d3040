"""Errors that the user can act on. Commands show them as one line, with no traceback."""


class StreamtmError(Exception):
    """A failure whose message names the cause."""


class StateError(StreamtmError):
    """Stored state that is damaged, or that does not fit the settings."""
