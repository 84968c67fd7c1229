"""A date, a time or a duration as its cell shows it, but with the date in ISO form."""

import re
from datetime import datetime, time, timedelta
from functools import lru_cache

from deskq_sheets.number_formats import sections_of

EPOCH_1900, EPOCH_1904 = datetime(1899, 12, 30), datetime(1904, 1, 1)
AS_STORED = "yyyy-mm-dd hh:mm:ss"

_DAY_SECONDS = 24 * 3600
_ELAPSED = re.compile(r"\[(h+|m+|s+)]")
_LAST_FALSE_DAY = 60  # Excel counts a 29 February 1900


@lru_cache(maxsize=256)
def _units(number_format: str) -> frozenset[str]:
    """Such as "d" or "s". The one that counts all of a duration is written "[h]"."""
    tokens = [token.lower() for token in sections_of(number_format)[0]]
    elapsed = (f"[{token[1]}]" for token in tokens if _ELAPSED.fullmatch(token))
    letters = {"y" if token == "e" else token for token in tokens if token in tuple("deymhs")}
    is_number = not {"#", "?"}.isdisjoint(tokens) or ("0" in tokens and "s" not in tokens)
    return frozenset(() if is_number or "general" in tokens else (*letters, *elapsed))


def is_date(number_format: str) -> bool:
    return bool(_units(number_format))


def shown_and_stored(serial: float, number_format: str, epoch: datetime) -> tuple[str, str]:
    units, seconds = _units(number_format), round(serial * _DAY_SECONDS)
    if any(unit[0] == "[" for unit in units):
        return _duration(seconds, units), _duration(seconds, units, is_whole=True)
    if serial < 0:
        raise ValueError(serial)
    is_early = epoch == EPOCH_1900 and 1 <= serial < _LAST_FALSE_DAY
    moment = epoch + timedelta(days=is_early, seconds=seconds)
    has_day, has_time = not units.isdisjoint("dy"), not units.isdisjoint("hs")
    is_time_alone = seconds < _DAY_SECONDS and has_time
    stored = _time_of_day(moment.time()) if is_time_alone else _moment(moment)
    if not has_time:
        return moment.date().isoformat(), stored
    moment = moment if "s" in units else moment.replace(second=0)
    return _moment(moment) if has_day and not is_time_alone else _time_of_day(moment.time()), stored


def _moment(moment: datetime) -> str:
    day = moment.date().isoformat()
    return day if moment.time() == time() else f"{day} {_time_of_day(moment.time())}"


def _time_of_day(clock: time) -> str:
    return clock.isoformat("seconds" if clock.second else "minutes")


def _duration(seconds: int, units: frozenset[str], is_whole: bool = False) -> str:
    """Such as 41:15. One that `is_whole` has further parts, where its format hides any."""
    sizes = {"h": 3600, "m": 60, "s": 1}
    first = next(unit for unit in sizes if f"[{unit}]" in units)
    whole, left = divmod(abs(seconds), sizes[first])
    parts = [f"{'-' * (seconds < 0)}{whole}"]
    for unit in list(sizes)[list(sizes).index(first) + 1 :]:
        if unit in units or (is_whole and left):
            part, left = divmod(left, sizes[unit])
            parts.append(f"{part:02}")
    return ":".join(parts)
