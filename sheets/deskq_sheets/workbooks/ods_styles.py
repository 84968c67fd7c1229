"""Turns OpenDocument's styles into number formats as Excel writes them."""

from xml.etree.ElementTree import Element

OFFICE, TABLE, TEXT, STYLE, _NUMBER = (
    f"{{urn:oasis:names:tc:opendocument:xmlns:{name}:1.0}}"
    for name in ("office", "table", "text", "style", "datastyle")
)
_CODES = {
    "day": "d",
    "month": "d",
    "year": "y",
    "day-of-week": "d",
    "hours": "h",
    "minutes": "m",
    "seconds": "s",
    "currency-symbol": "$",
}
_SCALED = f"{_NUMBER}fraction", f"{_NUMBER}scientific-number"


class Styles:
    def __init__(self) -> None:
        self.hidden: set[str] = set()
        """Those of sheets that are not shown."""
        self._formats: dict[str, str] = {}
        self._based_on: dict[str, str] = {}

    def add(self, style: Element) -> None:
        name = style.attrib[f"{STYLE}name"]
        if style.tag.startswith(_NUMBER):
            sections = (self._section(each) for each in style.iterfind(f"{STYLE}map"))
            self._formats[name] = ";".join([*sections, _code(style)])
        elif base := style.get(f"{STYLE}data-style-name") or style.get(f"{STYLE}parent-style-name"):
            self._based_on[name] = base
        if any(each.get(f"{TABLE}display") == "false" for each in style):
            self.hidden.add(name)

    def number_format(self, name: str | None) -> str:
        for _ in self._based_on:  # which ends a circle too
            if name not in self._based_on:
                break
            name = self._based_on[name]
        return self._formats.get(name or "", "")

    def _section(self, mapping: Element) -> str:
        condition = mapping.attrib[f"{STYLE}condition"].removeprefix("value()").replace("!=", "<>")
        is_usual = condition in (">=0", ">0", "<0")  # which the order of the sections says
        code = self._formats.get(mapping.attrib[f"{STYLE}apply-style-name"], "")
        return code if is_usual else f"[{condition}]{code}"


def _code(style: Element) -> str:
    if any(part.get(f"{_NUMBER}display-factor") or part.tag in _SCALED for part in style):
        return "General"
    parts = []
    is_elapsed = style.get(f"{_NUMBER}truncate-on-overflow") == "false"
    for part in style:
        kind = part.tag.removeprefix(_NUMBER)
        if kind == "number":
            parts.append(_digits(part))
        elif kind == "text":
            is_percent = style.tag == f"{_NUMBER}percentage-style"
            parts += (c if c == "%" and is_percent else f"\\{c}" for c in part.text or "")
        elif kind == "text-content":
            parts.append("@")
        elif code := _CODES.get(kind):
            parts.append(f"[{code}]" if is_elapsed else code)
            is_elapsed = False
    return "".join(parts)


def _digits(number: Element) -> str:
    def count(name: str, otherwise: int) -> int:
        return min(int(number.get(f"{_NUMBER}{name}", otherwise)), 500)

    if (decimals := count("decimal-places", -1)) < 0:
        return "General"
    inserted = {int(each.attrib[f"{_NUMBER}position"]): each.text or "" for each in number}
    zeros, fixed = count("min-integer-digits", 0), count("min-decimal-places", decimals)
    whole = ""
    for place in range(min(max(zeros, 1, *(each + 1 for each in inserted)), 500)):
        text = "".join(f"\\{letter}" for letter in inserted.get(place, ""))
        whole = f"{'0' if place < zeros else '#'}{text}{whole}"
    return whole + (f".{('0' * fixed).ljust(decimals, '#')}" if decimals else "")
