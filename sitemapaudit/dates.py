"""Dates as sitemaps and feeds write them, turned into UTC stamps that sort as text."""

import re
from collections.abc import Callable
from datetime import UTC, date, datetime, timedelta
from email.utils import parsedate_to_datetime
from typing import TypeVar

Parsed = tuple[str | None, str | None]
"""The stamp, if the text is a date, and the code of what is wrong with its form."""

_Value = TypeVar("_Value")
_INVALID: Parsed = (None, "invalid_lastmod")
_W3C = re.compile(
    r"\d{4}(?:-(?P<month>\d\d)(?:-(?P<day>\d\d)"
    r"(?P<time>T(?:[01]\d|2[0-3]):[0-5]\d(?P<seconds>:[0-5]\d(?:\.\d+)?)?"
    r"(?P<zone>Z|[+-](?:[01]\d|2[0-3]):[0-5]\d)?)?)?)?",
    re.ASCII,
)
_SECONDS = frozenset(f":{second:02}" for second in range(60))


def stamp(moment: datetime) -> str:
    """`moment` as `2024-03-01T00:00:00.000Z`. One without a zone is taken as UTC."""
    if moment.tzinfo is not None:
        moment = moment.astimezone(UTC)
    return moment.isoformat("T", "milliseconds")[:23] + "Z"


def shifted(text: str, by: timedelta) -> str:
    return stamp(datetime.fromisoformat(text) + by)


def parse_w3c(text: str) -> Parsed:
    """Nearly every stamp is new, but its day and its minute have been seen, and are looked up."""
    if len(text) <= 10:
        return _SHORT[text]
    seconds, fraction, zone = text[16:19], "000", text[19:]
    if zone[:1] == "." and len(zone) in (5, 10):
        fraction, zone = zone[1:4], zone[4:]
    if seconds in _SECONDS and len(zone) <= 6 and fraction.isdigit() and fraction.isascii():
        days, minute = _DAYS[text[:10]], _MINUTES[text[10:16] + zone]
        if days and minute:
            return f"{days[minute[0]]}{minute[1]}{seconds}.{fraction}Z", None
    return parse_w3c_in_full(text)


def parse_w3c_in_full(text: str) -> Parsed:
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


def parse_feed_date(text: str) -> Parsed:
    """An RFC 822 or a W3C date. The sitemap schema's remarks on form do not apply to feeds."""
    if found := parse_w3c(text)[0]:
        return found, None
    try:
        return stamp(parsedate_to_datetime(text[:100])), None
    except (ValueError, OverflowError):
        return _INVALID


class _Memo(dict[str, _Value]):
    """A bounded cache whose hits cost no call."""

    def __init__(self, work_out: Callable[[str], _Value]) -> None:
        self._work_out = work_out

    def __missing__(self, key: str) -> _Value:
        if len(self) >= 20_000:
            self.clear()
        self[key] = value = self._work_out(key)
        return value


def _days_around(day: str) -> tuple[str, ...] | None:
    if parse_w3c_in_full(day)[1] or day[:4] in ("0001", "9999"):
        return None
    return tuple(str(date.fromisoformat(day) + timedelta(days)) for days in (-1, 0, 1))


def _minute_in_utc(minute_and_zone: str) -> tuple[int, str] | None:
    """Which of the three days around it falls on, and the time."""
    minute, zone = minute_and_zone[:6], minute_and_zone[6:]
    found, fault = parse_w3c_in_full(f"2001-01-02{minute}:00{zone}")
    return (int(found[9]) - 1, found[10:16]) if found and not fault and zone[0] != "." else None


_SHORT = _Memo(parse_w3c_in_full)
_DAYS = _Memo(_days_around)
_MINUTES = _Memo(_minute_in_utc)
