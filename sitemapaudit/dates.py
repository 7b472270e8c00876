"""Dates as sitemaps and feeds write them, turned into UTC stamps that sort as text."""

import re
from datetime import UTC, datetime, timedelta
from email.utils import parsedate_to_datetime
from functools import lru_cache

Parsed = tuple[str | None, str | None]
"""The stamp, if the text is a date, and the code of what is wrong with its form."""

_INVALID: Parsed = (None, "invalid_lastmod")
_W3C = re.compile(
    r"\d{4}(?:-(?P<month>\d\d)(?:-(?P<day>\d\d)"
    r"(?P<time>T(?:[01]\d|2[0-3]):[0-5]\d(?P<seconds>:[0-5]\d(?:\.\d+)?)?"
    r"(?P<zone>Z|[+-](?:[01]\d|2[0-3]):[0-5]\d)?)?)?)?",
    re.ASCII,
)
# Most stamps are in UTC already, on a day that every month has, and need no arithmetic.
_SURELY_UTC = re.compile(
    r"[12]\d{3}-(?:0[1-9]|1[0-2])-(?:0[1-9]|1\d|2[0-8])"
    r"T(?:[01]\d|2[0-3]):[0-5]\d:[0-5]\d(?:Z|\+00:00)",
    re.ASCII,
).fullmatch


def stamp(moment: datetime) -> str:
    """`moment` as `2024-03-01T00:00:00.000Z`. One without a zone is taken as UTC."""
    if moment.tzinfo is not None:
        moment = moment.astimezone(UTC)
    return moment.isoformat("T", "milliseconds")[:23] + "Z"


def shifted(text: str, by: timedelta) -> str:
    return stamp(datetime.fromisoformat(text) + by)


def parse_w3c(text: str) -> Parsed:
    if _SURELY_UTC(text):
        return text[:19] + ".000Z", None
    return _parse_w3c(text) if len(text) < 100 else _INVALID


def parse_feed_date(text: str) -> Parsed:
    """An RFC 822 or a W3C date. The sitemap schema's remarks on form do not apply to feeds."""
    if found := parse_w3c(text)[0]:
        return found, None
    try:
        return stamp(parsedate_to_datetime(text[:100])), None
    except (ValueError, OverflowError):
        return _INVALID


@lru_cache(maxsize=8192)
def _parse_w3c(text: str) -> Parsed:
    found = _W3C.fullmatch(text)
    if found is None:
        return _INVALID
    month, day, time, seconds, zone = found.groups()
    try:
        moment = stamp(datetime.fromisoformat(text + "-01" * ((not month) + (not day))))
    except (ValueError, OverflowError):
        return _INVALID
    if not day or (time and not seconds):
        return moment, "lastmod_not_in_schema"
    return moment, "lastmod_no_timezone" if time and not zone else None
