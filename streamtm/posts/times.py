"""Times as feeds spell them."""

from contextlib import suppress
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime


def parse_time(value: object) -> datetime | None:
    """Return the time in UTC, or None if it cannot be read: a bad time must not cost the post."""
    with suppress(ValueError, OverflowError, OSError):
        if isinstance(value, str) and value.replace(".", "", 1).isdecimal() and len(value) > 8:
            value = float(value)
        if isinstance(value, int | float) and not isinstance(value, bool):
            # Seconds, milli-, micro- or nanoseconds: 1e11 seconds is in the year 5138.
            scale = next((unit for unit in (1, 10**3, 10**6) if abs(value) < 1e11 * unit), 10**9)
            return datetime.fromtimestamp(value / scale, UTC)
        if isinstance(value, str):
            value = _parse_text(value.strip())
        if isinstance(value, datetime):
            return value.astimezone(UTC) if value.tzinfo else value.replace(tzinfo=UTC)
    return None


def _parse_text(text: str) -> datetime:
    try:
        return datetime.fromisoformat(text)
    except ValueError:
        return parsedate_to_datetime(text)
