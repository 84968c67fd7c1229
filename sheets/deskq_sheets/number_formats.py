"""A number as its cell shows it, but with no thousands separator or currency sign. Those are the
sheet's own dress, which a form does not want."""

import operator
import re
import unicodedata
from dataclasses import dataclass
from decimal import MAX_PREC, ROUND_HALF_UP, Context, Decimal
from functools import lru_cache

Tokens = tuple[str, ...]

_TOKEN = re.compile(r'"[^"]*"|\[[^][]*]|[\\_*].|General|.', re.IGNORECASE | re.DOTALL)
_DIGITS = ("0", "#", "?")
_CURRENCY = re.compile(
    r"(?i:s?fr|kr|zł|kč|ft|lei|лв|руб|rs|rp|rm)\.?|R|EUR|USD|GBP|CHF|JPY|CNY|CAD|AUD|NZD|SEK|NOK|DKK"
    r"|PLN|CZK|HUF|RON|INR|BRL|MXN|ZAR|SGD|HKD|AED|TRY|RUB|UAH|KRW"
)
_EXACT = Context(prec=MAX_PREC, rounding=ROUND_HALF_UP)
_CONDITION = re.compile(r"\[(<=|>=|<>|<|>|=) *(-?\d+(?:\.\d+)?)]")
_COMPARISONS = {
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "=": operator.eq,
    "<>": operator.ne,
}
_GROUPING_MARKS = " .'’\u00a0\u202f"
_MINUSES = "-−–"
_SIGNS = "+", "Dr", "Cr", "DR", "CR"


@dataclass(frozen=True)
class _Section:
    """With no `body`, the number is given plainly."""

    before: str = ""
    body: Tokens = ()
    after: str = ""
    is_percent: bool = False
    condition: tuple[str, float] | None = None

    @property
    def words(self) -> tuple[str, str]:
        """Without a sign, or the brackets that stand for one."""
        marks = f"{_MINUSES}+()"
        before, after = self.before.lstrip(f"{marks} "), self.after.rstrip(f"{marks} ")
        return _unless_money(before.rstrip("(")), _unless_money(after.lstrip(")"))

    @property
    def has_minus(self) -> bool:
        return any(end in _MINUSES for end in self.before.strip()[:1] + self.after.strip()[-1:])


@lru_cache(maxsize=256)
def sections_of(number_format: str) -> tuple[Tokens, ...]:
    """Those for numbers. A fourth is for text."""
    sections: list[list[str]] = [[]]
    for token in _TOKEN.findall(number_format):
        if token == ";":
            sections.append([])
        else:
            sections[-1].append(token)
    return tuple(map(tuple, sections[:3]))


@lru_cache(maxsize=256)
def _sections(number_format: str) -> tuple[_Section, ...]:
    first, *others = sections_of(number_format)
    return tuple(map(_section, (first, *(each for each in others if "@" not in each))))


def _section(tokens: Tokens) -> _Section:
    found = next(filter(None, map(_CONDITION.fullmatch, tokens)), None)
    condition = (found[1], float(found[2])) if found else None
    bare = "".join(token for token in tokens if len(token) == 1)
    # A fraction, a power of ten or a figure in thousands is no way to enter a number.
    if re.search(r"/\s*[\d?#]*\?|[eE][+-]|[0#],+(?![0#?,])", bare):
        return _Section(condition=condition)
    tokens = tuple(token for token in tokens if token[0] not in "[_*" and token != ",")
    places = [n for n, token in enumerate(tokens) if token in _DIGITS or token.lower() == "general"]
    if not places:
        return _Section(after="%" * ("%" in tokens), is_percent="%" in tokens, condition=condition)
    start, end = min(places[0], tokens.index(".")) if "." in tokens else places[0], places[-1] + 1
    before, after = ("".join(map(_literal, each)) for each in (tokens[:start], tokens[end:]))
    return _Section(before, tokens[start:end], after, "%" in tokens, condition)


def _section_for(number: float, sections: tuple[_Section, ...]) -> _Section:
    if any(each.condition for each in sections):
        for index, each in enumerate(sections):
            sign, bound = each.condition or ("<" if index == 1 and len(sections) == 3 else "", 0)
            if not sign or _COMPARISONS[sign](number, bound):
                return each
        return _Section()
    own = sections[1:2] if number < 0 else sections[2:3] if number == 0 else ()
    # A dash or a word in place of the number is no way to enter it.
    return own[0] if own and {"0", "#", "General"} & set(own[0].body) else sections[0]


def shown_number(number: float, number_format: str, rounds: bool = True) -> str:
    """Unless it `rounds`, it has the zeros that its format shows, but loses no digit."""
    sections = _sections(number_format)
    section = _section_for(number, sections)
    # A spreadsheet keeps 15 digits. Beyond them lies only binary noise.
    exact = Decimal(f"{number:.15g}" if number % 1 else int(number))
    exact = exact.scaleb(2 * section.is_percent, _EXACT)
    if not (body := section.body):
        return f"{exact:f}{section.after}"
    point = body.index(".") if "." in body else len(body)
    decimals = [token for token in body[point:] if token in _DIGITS]
    if rounds and body[-1] in _DIGITS:
        exact = exact.quantize(Decimal(1).scaleb(-len(decimals)), context=_EXACT)
    whole, _, fraction = f"{exact.copy_abs():f}".partition(".")
    fraction = fraction.rstrip("0").ljust(decimals.count("0"), "0")
    digits = _filled(body[:point], whole) + "." * bool(fraction) + fraction
    if number >= 0 or section is sections[0]:
        before, after = _unless_money(section.before), _unless_money(section.after)
        return f"{'-' + before.lstrip('+') if exact < 0 else before}{digits}{after}".strip()
    # Brackets or a colour become a minus. Words of its own, such as Cr, are the sign themselves.
    before, after = section.words
    own, usual = ("".join(each.words).replace(" ", "") for each in (section, sections[0]))
    is_told_in_words = own.strip("%") and own != usual and not section.has_minus
    return f"{'-' * (exact < 0 and not is_told_in_words)}{before}{digits}{after}".strip()


def _filled(tokens: Tokens, whole: str) -> str:
    """From the right, as in 000-00-0000."""
    marks = [_literal(each) for each in tokens if each not in _DIGITS and each.lower() != "general"]
    if not marks or ("#" in tokens and all(mark in _GROUPING_MARKS for mark in marks)):
        return whole.zfill(tokens.count("0"))
    left, parts = list(whole.zfill(tokens.count("0"))), []
    for token in reversed(tokens):
        if token in _DIGITS:
            parts += left[-1:]
            del left[-1:]
        elif left and token.lower() != "general":
            parts.append(_literal(token))
    return "".join([*left, *reversed(parts)])


@lru_cache(maxsize=256)
def _unless_money(words: str) -> str:
    """Of what stands beside a currency, as US does in US$, only a sign is kept."""
    rest = "".join(" " if unicodedata.category(letter) == "Sc" else letter for letter in words)
    kept = [word for word in rest.split() if not _CURRENCY.fullmatch(word)]
    if rest == words and kept == words.split():
        return words if words.strip(" .") else ""
    signs = [word for word in kept if word in _SIGNS]
    return "".join(word if word == "+" else f" {word} " for word in signs)


def _literal(token: str) -> str:
    return token[1:-1] if token[0] == '"' else token[-1]
