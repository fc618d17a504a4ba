"""Time zones: the one that words name, and the one that the user is in."""

import re
from datetime import UTC, datetime, timedelta, timezone, tzinfo
from functools import cache
from zoneinfo import ZoneInfo

_ZONE = re.compile(
    r",? ?\(?(?:(?P<utc>UTC|GMT|Z\b)?"
    r"(?:(?(utc) ?)(?P<sign>[-+−])(?P<hours>[01]?\d)(?::?(?P<minutes>[0-5]\d))?(?![:\d]))"
    r"|(?P<place>in )?(?P<name>[a-z]+/[a-z_/]+|[a-z]+(?: [a-z]+){0,2}? time\b|[a-z]+))",
    re.IGNORECASE,
)
# Their abbreviations are understood. Of two that share one, such as CST, the later has it.
_ABBREVIATED = (
    "Asia/Jakarta Asia/Karachi Asia/Kolkata Asia/Hong_Kong Asia/Seoul Asia/Tokyo Australia/Perth Australia/Adelaide "
    "Australia/Sydney Pacific/Auckland Pacific/Honolulu Africa/Johannesburg Africa/Lagos Africa/Nairobi Europe/Moscow "
    "Europe/Athens Europe/Paris Europe/London America/Halifax America/Anchorage America/Los_Angeles America/Denver "
    "America/Chicago America/New_York UTC"
)
_OTHER_NAMES = {
    "America/New_York": "et|eastern",
    "America/Chicago": "ct|central",
    "America/Denver": "mt|mountain",
    "America/Los_Angeles": "pt|pacific",
    "America/Sao_Paulo": "brt",
    "Europe/Berlin": "mez|mesz|central european",
    "Europe/London": "uk",
    "Asia/Singapore": "sgt",
    "Asia/Shanghai": "beijing|china",
    "Asia/Kolkata": "india",
    "Asia/Tokyo": "japan",
    "UTC": "z|zulu",
}


@cache
def _short_names() -> dict[str, tzinfo]:
    seasons = [datetime(2025, month, 15, tzinfo=ZoneInfo(key)) for key in _ABBREVIATED.split() for month in (1, 7)]
    fixed = {str(day.tzname()).lower(): timezone(day.utcoffset() or timedelta()) for day in seasons}
    return {**fixed, **{name: ZoneInfo(key) for key, names in _OTHER_NAMES.items() for name in names.split("|")}}


@cache
def _places() -> dict[str, str]:
    from zoneinfo import available_timezones

    keys = sorted(key for key in available_timezones() if "/" in key)
    return {name.lower(): key for key in keys for name in (key, key.rpartition("/")[2].replace("_", " "))}


def zone_at(text: str, start: int, language: str, after_seconds: bool) -> tuple[tzinfo | None, int]:
    """The zone that is named at this place, if any, and where its name ends."""
    match = _ZONE.match(text, start)
    # Without seconds, 09:00-11:30 is a range.
    if match and match["sign"] and (match["utc"] or after_seconds or match["sign"] == "+"):
        offset = timedelta(hours=int(match["hours"]), minutes=int(match["minutes"] or 0))
        return timezone(offset if match["sign"] == "+" else -offset), match.end()
    # In other languages "est" and "et" are words.
    if match and match["name"] and (language == "en" or not match["name"].islower()):
        name = match["name"].lower().removesuffix(" time").removesuffix(" standard").removesuffix(" daylight")
        if zone := _short_names().get(name):
            return zone, match.end()
        is_named = match["name"][0].isupper()
        if (not match["name"].isalpha() or (match["place"] and is_named)) and name in _places():
            return ZoneInfo(_places()[name]), match.end()
        if is_named and match["name"].endswith(" time") and name != "local":
            raise ValueError(f"{match['name']} is not a known time zone")
    return None, start


def home_zone(now: datetime) -> tzinfo | None:
    """None is the machine's zone. An offset that the machine has too stands for it, with its daylight saving."""
    is_local = (
        isinstance(now.tzinfo, timezone) and now.tzinfo != UTC and now.utcoffset() == now.astimezone().utcoffset()
    )
    return None if is_local else now.tzinfo
