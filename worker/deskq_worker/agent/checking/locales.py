from contextlib import suppress
from functools import cache

from babel import Locale, UnknownLocaleError, default_locale


@cache
def desktop_locale() -> Locale:
    """The worker's, which its desktop's programs get too."""
    with suppress(ValueError, UnknownLocaleError):
        return Locale.parse(default_locale("LC_NUMERIC") or "en_US")
    return Locale("en", "US")
