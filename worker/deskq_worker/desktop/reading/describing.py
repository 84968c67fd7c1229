"""From a node, as each toolkit has it, to an element."""

from asyncio import gather
from dataclasses import dataclass, replace

from deskq_worker.desktop.elements import Edges, Element, Role, State
from deskq_worker.desktop.reading.node import Node
from deskq_worker.desktop.reading.texts import flattened, on_one_line, round_the_caret
from deskq_worker.desktop.reading.vocabulary import LABELLED_BY, MEMBER_OF, Flag, Kind

_ROLES: dict[int, Role] = {
    Kind.PASSWORD_TEXT: "password",
    Kind.DATE_EDITOR: "date",
    Kind.SPIN_BUTTON: "textbox",
    Kind.PUSH_BUTTON: "button",
    Kind.LINK: "link",
    Kind.RADIO_BUTTON: "radio",
    Kind.MENU: "menu",
    Kind.PAGE_TAB: "tab",
    Kind.LABEL: "label",
    Kind.SCROLL_BAR: "scrollbar",
    **dict.fromkeys((Kind.CHECK_BOX, Kind.TOGGLE_BUTTON), "checkbox"),
    **dict.fromkeys((Kind.CANVAS, Kind.DRAWING_AREA, Kind.TERMINAL), "canvas"),
    **dict.fromkeys((Kind.MENU_ITEM, Kind.CHECK_MENU_ITEM, Kind.RADIO_MENU_ITEM), "menuitem"),
}
_STATES: dict[State, Flag] = {
    "focused": Flag.FOCUSED,
    "checked": Flag.CHECKED | Flag.PRESSED,
    "invalid": Flag.INVALID_ENTRY,
    "open": Flag.EXPANDED,
    "opens": Flag.HAS_POPUP | Flag.EXPANDABLE,
    "default": Flag.IS_DEFAULT,
    "required": Flag.REQUIRED,
}
_DATE_TYPES = "date", "time", "datetime-local", "month", "week"
# Chromium names the parts of a date in its own language, but gives their ranges. Firefox does not.
_PARTS_BY_RANGE = {31: "dd", 275760: "yyyy", 23: "HH", 59: "MM", 2: "AM"}
_PARTS_BY_NAME = {"Day": "dd", "Month": "mm", "Year": "yyyy", "Hours": "HH", "Minutes": "MM"}


@dataclass(frozen=True)
class Describer:
    area: Edges
    """The screen's, among all of the display's pixels."""

    async def element(self, node: Node) -> Element | None:
        kind, flags, name, attributes, box = await gather(
            node.kind(), node.flags(), node.name(), node.attributes(), node.box()
        )
        if flags & Flag.DEFUNCT:
            return None
        role = _role(kind, flags, attributes)
        states = {state for state, wanted in _STATES.items() if flags & wanted}
        if not flags & (Flag.ENABLED | Flag.SENSITIVE):
            states.add("disabled")
        if role == "textbox" and flags & Flag.MULTI_LINE:
            is_prose = kind == Kind.PARAGRAPH or attributes.get("tag", "textarea") != "textarea"
            states |= {"multiline", "prose"} if is_prose else {"multiline"}
        element = Element(
            node.handle,
            role,
            on_one_line(name),
            attributes.get("id") or attributes.get("html-input-name", ""),
            states=frozenset(states),
            hint=attributes.get("placeholder") or attributes.get("placeholder-text", ""),
            group=await _group_of(node, attributes) if role == "radio" else "",
        )
        element = self.placed(element, box)
        if not element.is_field:
            return element
        element = await self._with_value(element, node, attributes)
        if element.label and (role != "select" or element.label != element.value):
            return element
        labels = [await label.name() for label in await node.related(LABELLED_BY)]
        return replace(element, label=on_one_line(" ".join(labels)))

    def placed(self, element: Element, box: Edges) -> Element:
        left, top, right, bottom = self.area
        box = box[0] - left, box[1] - top, box[2] - left, box[3] - top
        return replace(element, box=box, screen=(right - left, bottom - top))

    async def _with_value(self, field: Element, node: Node, attributes: dict[str, str]) -> Element:
        if field.role == "date":
            parts = await gather(*map(self._part, await node.matches(flags=Flag.FOCUSABLE)))
            return _as_date(field, tuple(filter(None, parts)))
        if field.role == "password":
            value = "•" * await node.length()
        elif field.role == "select":
            value = await _chosen(node, attributes)
        elif "multiline" in field.states:
            value = await round_the_caret(node)
        elif attributes.get("text-input-type") == "number" and "invalid" in field.states:
            value = attributes.get("valuetext", "")  # Firefox shows what it will not send
        else:
            value = await node.text() or ""
        return replace(field, value=value)

    async def _part(self, node: Node) -> Element | None:
        kind, name, attributes, box, text, most = await gather(
            *(node.kind(), node.name(), node.attributes(), node.box(), node.text()),
            node.get("Value", "MaximumValue"),
        )
        if kind == Kind.PUSH_BUTTON:
            return None
        value = text or attributes.get("valuetext", "")
        letters = _PARTS_BY_RANGE.get(most) or _PARTS_BY_NAME.get(name, "")
        if most == 12:
            letters = "HH" if attributes.get("placeholder") == "--" else "mm"
        letters = "AM" if kind == Kind.ENTRY else letters
        is_set = value.upper() in ("AM", "PM") or (value.isdigit() and value != "0")
        part = Element(node.handle, "textbox", value=value if is_set else "", hint=letters)
        return self.placed(part, box)


def _role(kind: int, flags: Flag, attributes: dict[str, str]) -> Role:
    if attributes.get("text-input-type") in _DATE_TYPES:
        return "date"
    if attributes.get("tag") == "option" or "option" in attributes.get("xml-roles", ""):
        return "option"
    if kind == Kind.LIST_ITEM and flags & Flag.SELECTABLE:
        return "option"
    if kind == Kind.COMBO_BOX:
        return "textbox" if flags & Flag.EDITABLE else "select"
    if kind in _ROLES:
        return _ROLES[kind]
    is_text = kind in (Kind.ENTRY, Kind.TEXT, Kind.PARAGRAPH) or flags & Flag.FOCUSABLE
    is_grid = flags & Flag.MANAGES_DESCENDANTS or kind == Kind.TABLE_CELL
    return "textbox" if flags & Flag.EDITABLE and is_text and not is_grid else "other"


async def _group_of(radio: Node, attributes: dict[str, str]) -> str:
    """Outside a page's form, it goes by the name of its first member."""
    if name := attributes.get("html-input-name"):
        return name
    parent = await radio.parent()
    for each in await radio.related(MEMBER_OF) or (await parent.children() if parent else ()):
        if await each.kind() == Kind.RADIO_BUTTON:
            return f"the group of {await each.name()}"
    return ""


async def _chosen(select: Node, attributes: dict[str, str]) -> str:
    if attributes.get("tag") == "select":
        chosen = await select.matches(flags=Flag.SELECTED, most=1)
        return await chosen[0].name() if chosen else ""
    if "tag" not in attributes:  # GTK and Qt
        return await select.name()
    return on_one_line(await flattened(select)).strip("× ")  # with the cross that clears it


def _as_date(field: Element, parts: tuple[Element, ...]) -> Element:
    """Spelt as 04/17/2028 01:05 PM, in the field's own order."""
    clock = [part for part in parts if part.hint in ("HH", "MM")]
    half = [part for part in parts if part.hint == "AM"]
    day = [part for part in parts if part not in clock + half]
    groups = (("/", day), (":", clock), ("", half))
    spelt = (mark.join(part.value for part in group if part.value) for mark, group in groups)
    hint = "/".join(part.hint for part in day)
    return replace(field, value=" ".join(filter(None, spelt)), hint=hint, parts=parts)
