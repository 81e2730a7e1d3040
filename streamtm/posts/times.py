"""Times as feeds and spreadsheets spell them."""

import re
from datetime import UTC, datetime
from functools import lru_cache

_NUMBERS = (int, float)
_LONGEST_SPELLING = 64
# Shorter numbers are dates such as 20270102, or a spreadsheet's days; 14 digits are a date and a time.
_SPELLED_EPOCH = re.compile(r"(?!\d{14}$)\d{9,}(\.\d*)?")
# strptime would look for the month's name in the process's locale.
_X_TIME = re.compile(r"\w{3} (\w{3}) (\d\d) (\S{8}) ([-+]\d{4}) (\d{4})")
_MONTHS = {"JanFebMarAprMayJunJulAugSepOctNovDec"[3 * month : 3 * month + 3]: f"{month + 1:02}" for month in range(12)}
_ZONE_HOURS = {"EST": -5, "EDT": -4, "CST": -6, "CDT": -5, "MST": -7, "MDT": -6, "PST": -8, "PDT": -7}  # RFC 5322


def parse_time(value: object, pattern: str | None = None) -> datetime | None:
    """Return the time in UTC, or None if it is unreadable or ambiguous: a bad time must not cost the post."""
    try:
        if isinstance(value, str):
            value = datetime.strptime(value.strip(), pattern) if pattern else _from_text(value.strip())
        if isinstance(value, datetime):
            if value.tzinfo is UTC:
                return value
            return value.astimezone(UTC) if value.tzinfo else value.replace(tzinfo=UTC)
        if isinstance(value, _NUMBERS) and value > 0 and value is not True:
            # Seconds, milli-, micro- or nanoseconds: 10**11 seconds is in the year 5138.
            per_second = 1 if value < 10**11 else 10**3 if value < 10**14 else 10**6 if value < 10**17 else 10**9
            return datetime.fromtimestamp(value / per_second, UTC)
    except (ValueError, ArithmeticError, OSError):
        pass
    return None


def _from_text(text: str) -> datetime | float | None:
    if not 8 <= len(text) <= _LONGEST_SPELLING:
        return None
    if text[4] != "-":
        if _SPELLED_EPOCH.fullmatch(text):
            return int(text) if text.isdecimal() else float(text)
        if x := _X_TIME.fullmatch(text):
            return datetime.fromisoformat(f"{x[5]}-{_MONTHS.get(x[1])}-{x[2]}T{x[3]}{x[4]}")
        if text.isdecimal():
            return _from_words(text)
    try:
        return datetime.fromisoformat(text)
    except ValueError:
        return _from_words(text)


@lru_cache(maxsize=256)
def _from_words(text: str) -> datetime | None:
    """Two readings that differ in every guess must agree, so 01/02/2027 and "10:30 am" give None."""
    from dateutil.parser import parse

    year_first, dotted = text[:4].isdecimal(), bool(re.match(r"\d\d?\.\d\d?\.", text))
    first, second = (
        parse(text, default=default, dayfirst=(dotted or day_first) and not year_first, tzinfos=_offset)
        for default, day_first in ((datetime(2000, 1, 1), False), (datetime(2004, 3, 3), True))
    )
    return first if first == second else None


def _offset(zone: str | None, seconds: int | None) -> int:
    if seconds is None and zone and zone not in _ZONE_HOURS:
        raise ValueError("an unknown zone")
    return 3600 * _ZONE_HOURS.get(zone or "", 0) if seconds is None else seconds
