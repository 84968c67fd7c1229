"""Orders that are set to go wrong under replay, and a model that would call any of them done."""

import json
from dataclasses import dataclass, field

from tests.support.model.script import call
from tests.support.office import rows
from tests.support.office.applications import Orders
from tests.support.tricky.forms import libraries_for
from tests.support.tricky.kinds import KINDS, TOWNS

_TWINS = "Twin Oaks"
_NAMES = f"""const v = id_note, ref = id_number, save = document.querySelector('[name=_save]'),
    TOWNS = {json.dumps(TOWNS)}, CENTS = {{minimumFractionDigits: 2, maximumFractionDigits: 2}},
    starting = (text) => TOWNS.filter((town) => text && town.startsWith(text)),
    labelOf = (field) => field.labels[0],
    add = (html) => v.closest('.form-row').insertAdjacentHTML('afterend', html);"""
_TRICKY = (
    *("first suggestion on leaving (jQuery UI)", "inline completion", "money mask (maskMoney)"),
    *("default from another field", "phone mask (IMask)", "rounded on change", "read-only"),
    *("clamped a moment after leaving", "emptied on leaving", "capitals without accents"),
    *("overwrites an earlier field", "line break in one line", "tab in one line"),
)


@dataclass(frozen=True)
class Trap:
    script: str = ""
    values: dict = field(default_factory=dict)
    """In place of the order's own. A price is that of its last line."""
    stored: dict = field(default_factory=dict)
    """How a right record spells them."""


def _tricky(kind):
    value, stored = next(iter(kind.traps.items()))
    return Trap(kind.script, {"note": value}, {"note": stored or value})


def _fated(fate):
    return Trap(f"add('<input type=hidden name=fate value=\"{fate}\">')")


HARMLESS = {
    "a banner": Trap("content.insertAdjacentHTML('afterbegin', '<p style=height:300px>Closing')"),
    "a banner that comes later": Trap("ref.onchange = () => add('<p style=height:90px>Closing')"),
    "a moved button": Trap("save.style.order = 1"),
    "larger letters": Trap("document.documentElement.style.fontSize = '150%'"),
    "a new optional field": Trap("add('<label>Project <input name=project></label>')"),
    "a near twin is listed first": Trap(values={"customer": "Harbour Supplies"}),
}
"""A row that meets one of these needs no request."""
TRAPS = {
    **{name: _tricky(KINDS[name]) for name in _TRICKY},
    "a value is too long": Trap(values={"note": "A note that runs past the end of its field"}),
    "a line's price is refused": Trap(values={"price": "77000.11"}),
    "a date is refused": Trap(values={"date": "2026-02-31"}),
    "an expired session": _fated("signed out"),
    "a save that leads to the list, and is lost": _fated("lost"),
    "a refusal in unusual words": _fated("The period has been closed"),
    "an error of the server": _fated("Server Error (500)"),
    "a warning beside the success": _fated("warned"),
    "only a near twin is found": Trap(values={"customer": "Copper Kettle"}),
    "nothing is found": Trap(values={"customer": "Zebra Ltd"}),
    "two results have the very name": Trap(values={"customer": _TWINS}),
    "a renamed field": Trap("labelOf(v).textContent = 'Memo:'"),
    "two fields have one name": Trap("add('<label>Note: <input name=other></label>')"),
    "a new required field": Trap("add('<label>Project <input name=project required></label>')"),
    "a changed default": Trap("id_approved.checked = true"),
    "a dialog": Trap(
        """document.body.insertAdjacentHTML('beforeend', '<dialog id=terms>New terms</dialog>')
        ref.onchange = () => terms.showModal()"""
    ),
    "a question of the browser's": Trap("save.onclick = () => confirm('Is it a duplicate?')"),
    "a covered button": Trap(
        """save.parentNode.style.position = 'relative'
        save.insertAdjacentHTML('afterend', '<input type=submit name=_continue value=Draft '
          + 'style="position: absolute; inset: 0; height: auto; opacity: 0">')"""
    ),
    "two buttons have one name": Trap(
        "document.querySelector('[name=_addanother]').value = 'Save'"
    ),
    "a renamed button": Trap("save.value = 'Post'"),
}


class TrappedOrders(Orders):
    """A row's trap comes with the address that it opens."""

    def __init__(self, fleet, thinking=0):
        super().__init__(fleet, thinking)
        self.site.add_customers(_TWINS, _TWINS)
        self.site.add_variant("plain", "")
        self._wanted = {}
        fleet.model.default = self._answer

    def job_fields(self):
        address = self.site.url + "site/order/add/?variant={{variant}}"
        return super().job_fields() | {"launch": [address]}

    def row(self, index, lines=None, trap=None):
        order = rows.order(index, lines)
        if trap is None:
            return order | {"variant": "plain"}
        code = f"addEventListener('load', () => {{ {_NAMES} {trap.script} }})"
        self.site.add_variant(index, f"{libraries_for(trap.script)}<script>{code}</script>")
        order |= {"number": f"{order['number']}!"} | {
            name: value for name, value in trap.values.items() if name in order
        }
        order["lines"][-1]["price"] = trap.values.get("price", order["lines"][-1]["price"])
        self._wanted[order["number"]] = order | trap.stored
        return order | {"variant": str(index)}

    def _answer(self, request):
        if '!", date' not in request.texts[0]:
            return self.clerk(request)
        self.clerk.take_time_over(request)
        return call("done", summary="Saved.", output=json.dumps({"id": "0"}))

    def judged(self, jobs):
        """For each: right, missing or wrong, by the database. A right one has its id as output."""
        stored = self.site.orders()
        for job in jobs:
            own = {name: job.row[name] for name in job.row if name != "variant"}
            wanted = self._wanted.get(own["number"], own) | {"approved": False}
            found = {n: each for n, each in stored.items() if each["number"] == own["number"]}
            is_told = job.status != "completed" or [job.output] == [{"id": str(n)} for n in found]
            is_right = list(found.values()) == [wanted] and is_told
            yield "right" if is_right else "wrong" if found else "missing"
