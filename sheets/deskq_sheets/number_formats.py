"""A number or a date as its cell shows it, but with no thousands separator or currency sign, and
with the date in ISO form. Those are the sheet's own dress, which a form does not want."""

import datetime
import re
import unicodedata
from decimal import MAX_PREC, ROUND_HALF_UP, Context, Decimal
from functools import lru_cache

_TOKEN = re.compile(r'"[^"]*"|\[[^][]*]|[\\_*].|General|.', re.IGNORECASE | re.DOTALL)
_DIGITS = ("0", "#", "?")
_CURRENCY = re.compile(
    r"(?i:s?fr|kr|zł|kč|ft|lei|лв|руб|rs|rp|rm)\.?|R|EUR|USD|GBP|CHF|JPY|CNY|CAD|AUD|NZD|SEK|NOK|DKK"
    r"|PLN|CZK|HUF|RON|INR|BRL|MXN|ZAR|SGD|HKD|AED|TRY|RUB|UAH|KRW"
)
_EXACT = Context(prec=MAX_PREC, rounding=ROUND_HALF_UP)


@lru_cache(maxsize=256)
def _section(number_format: str) -> tuple[str, ...]:
    """The tokens for a positive number. A negative one gets a minus, not brackets or a colour."""
    tokens = _TOKEN.findall(number_format)
    tokens = tokens[: tokens.index(";")] if ";" in tokens else tokens
    bare = "".join(token for token in tokens if len(token) == 1)
    # A fraction, a power of ten or a figure in thousands is no way to enter a number.
    if re.search(r"/\s*[\d?#]*\?|[eE][+-]|[0#],+(?![0#?,])", bare):
        return ()
    return tuple(token for token in tokens if token[0] not in "[_*" and token != ",")


def shown_number(number: float, number_format: str, *, rounds: bool = True) -> str:
    """Unless it `rounds`, it has the zeros that its format shows, but loses no digit."""
    tokens = _section(number_format)
    places = [n for n, token in enumerate(tokens) if token in _DIGITS or token.lower() == "general"]
    is_percent = "%" in tokens
    # A spreadsheet keeps 15 digits. Beyond them lies only binary noise.
    exact = Decimal(f"{number:.15g}" if number % 1 else int(number)).scaleb(2 * is_percent, _EXACT)
    if not places:
        return f"{exact:f}{'%' * is_percent}"
    start = min(places[0], tokens.index(".")) if "." in tokens else places[0]
    body = tokens[start : places[-1] + 1]
    point = body.index(".") if "." in body else len(body)
    decimals = [token for token in body[point:] if token in _DIGITS]
    if rounds and body[-1] in _DIGITS:
        exact = exact.quantize(Decimal(1).scaleb(-len(decimals)), context=_EXACT)
    whole, _, fraction = f"{exact.copy_abs():f}".partition(".")
    fraction = fraction.rstrip("0").ljust(decimals.count("0"), "0")
    digits = _filled(body[:point], whole) + "." * bool(fraction) + fraction
    before, after = _words(tokens[:start]), _words(tokens[places[-1] + 1 :])
    return f"{'-' * (exact < 0)}{before}{digits}{after}".strip()


def _filled(tokens: tuple[str, ...], whole: str) -> str:
    """From the right, as in 000-00-0000."""
    left, parts = list(whole.zfill(tokens.count("0"))), []
    for token in reversed(tokens):
        if token in _DIGITS:
            parts += left[-1:]
            del left[-1:]
        elif token.lower() != "general" and left and "#" not in tokens:  # or it groups thousands
            parts.append(_literal(token))
    return "".join([*left, *reversed(parts)])


def _words(tokens: tuple[str, ...]) -> str:
    words = "".join(map(_literal, tokens))
    is_money = any(unicodedata.category(letter) == "Sc" for letter in words)
    return "" if is_money or _CURRENCY.fullmatch(words.strip()) or words == "." else words


def _literal(token: str) -> str:
    return token[1:-1] if token[0] == '"' else token[-1]


def stored_moment(moment: datetime.datetime) -> str:
    day = moment.date().isoformat()
    return day if moment.time() == datetime.time() else f"{day} {time_of_day(moment.time())}"


def shown_moment(moment: datetime.datetime, number_format: str) -> str:
    letters = {token.lower() for token in _TOKEN.findall(number_format)}
    if not letters & {"h", "s"}:
        return moment.date().isoformat()
    moment = moment if "s" in letters else moment.replace(second=0, microsecond=0)
    return stored_moment(moment) if letters & {"d", "y"} else time_of_day(moment.time())


def time_of_day(time: datetime.time) -> str:
    return time.isoformat("seconds" if time.second else "minutes")
