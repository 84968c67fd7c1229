"""One object in an application's tree. One that has gone answers every question with nothing."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

from deskq_worker.desktop.elements import Edges
from deskq_worker.desktop.reading.bus import Bus
from deskq_worker.desktop.reading.vocabulary import Flag, Kind

_ATSPI = "org.a11y.atspi"
_SCREEN = 0
_ALL, _ANY = 1, 2
_IN_ORDER = 1
_NO_FLAGS = Flag(0)


@dataclass(frozen=True)
class Node:
    bus: Bus = field(compare=False)
    app: str
    path: str

    @property
    def handle(self) -> str:
        return f"{self.app} {self.path}"

    async def call(self, method: str, signature: str = "", *body: Any) -> Any:
        return await self.bus.call(self.app, self.path, f"{_ATSPI}.{method}", signature, *body)

    async def get(self, interface: str, name: str) -> Any:
        method, wanted = "org.freedesktop.DBus.Properties.Get", (f"{_ATSPI}.{interface}", name)
        found = await self.bus.call(self.app, self.path, method, "ss", *wanted)
        return found and found.value

    async def kind(self) -> int:
        return int(await self.call("Accessible.GetRole") or 0)

    async def flags(self) -> Flag:
        low, high = await self.call("Accessible.GetState") or (Flag.DEFUNCT, 0)
        return Flag(low | high << 32)

    async def name(self) -> str:
        return str(await self.get("Accessible", "Name") or "")

    async def attributes(self) -> dict[str, str]:
        return dict(await self.call("Accessible.GetAttributes") or {})

    async def text(self, start: int = 0, end: int = -1) -> str | None:
        text: str | None = await self.call("Text.GetText", "ii", start, end)
        return text

    async def length(self) -> int:
        return int(await self.get("Text", "CharacterCount") or 0)

    async def box(self) -> Edges:
        x, y, width, height = await self.call("Component.GetExtents", "u", _SCREEN) or (0, 0, 0, 0)
        return x, y, x + width, y + height

    async def box_of_text(self, start: int, end: int) -> Edges:
        found = await self.call("Text.GetRangeExtents", "iiu", start, end, _SCREEN)
        x, y, width, height = found or (0, 0, 0, 0)
        return x, y, x + width, y + height

    async def parent(self) -> "Node | None":
        return self._node(await self.get("Accessible", "Parent"))

    async def children(self) -> list["Node"]:
        return self._nodes(await self.call("Accessible.GetChildren"))

    async def related(self, relation: int) -> list["Node"]:
        relations = await self.call("Accessible.GetRelationSet") or ()
        return self._nodes(dict(relations).get(relation))

    async def child_at(self, x: int, y: int) -> "Node | None":
        return self._node(await self.call("Component.GetAccessibleAtPoint", "iiu", x, y, _SCREEN))

    async def offset_at(self, x: int, y: int) -> int:
        return max(int(await self.call("Text.GetOffsetAtPoint", "iiu", x, y, _SCREEN) or 0), 0)

    async def cell(self, row: int, column: int) -> "Node | None":
        return self._node(await self.call("Table.GetAccessibleAt", "ii", row, column))

    async def matches(
        self,
        kinds: Iterable[Kind] = (),
        flags: Flag = _NO_FLAGS,
        most: int = 0,
        interface: str | None = None,
    ) -> list["Node"]:
        """Its descendants of any of the kinds, with all of the rest. Only browsers can be asked."""
        wanted = sum(1 << kind for kind in set(kinds))
        rule = [
            *(_words(flags, 2), _ALL, {}, _ALL),
            *(_words(wanted, 4), _ANY if wanted else _ALL, [interface] if interface else [], _ALL),
            False,
        ]
        signature = "(aiia{ss}iaiiasib)uib"
        found = await self.call("Collection.GetMatches", signature, rule, _IN_ORDER, most, True)
        return self._nodes(found)

    def _node(self, reference: tuple[str, str] | None) -> "Node | None":
        is_null = not reference or reference[1].endswith("/null")
        return None if is_null or not reference else Node(self.bus, *reference)

    def _nodes(self, references: Iterable[tuple[str, str]] | None) -> list["Node"]:
        return list(filter(None, map(self._node, references or ())))


def _words(bits: int, count: int) -> list[int]:
    """A set of bits as the signed 32-bit words that a rule takes."""
    data = bits.to_bytes(4 * count, "little")
    return [int.from_bytes(data[n : n + 4], "little", signed=True) for n in range(0, len(data), 4)]
