"""What a stage presses, and how it is told from others of its name."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

from deskq_worker.agent.replay.elements import patterns
from deskq_worker.agent.replay.elements.patterns import Pattern
from deskq_worker.agent.replay.elements.rules import Case, Rule
from deskq_worker.agent.replay.elements.trace import Press
from deskq_worker.agent.replay.elements.views import Slot
from deskq_worker.agent.replay.texts import Row, columns_of
from deskq_worker.desktop.elements import Element


@dataclass(frozen=True)
class Target:
    role: str = ""
    label: Rule = Rule()  # noqa: RUF009 (it is frozen)
    beside: tuple[Pattern, ...] = ()
    twins: tuple[int, int] | None = None
    """Of a button that pages repeat: how many there have always been, and which was pressed."""
    clicks: int = 1
    focus: Slot | None = None

    @classmethod
    def of(cls, presses: Sequence[tuple[Press, Row]], untyped: Collection[str] = ()) -> "Target":
        """A click serves where some rows have pressed Enter, but not the other way round."""
        first = max((press for press, _ in presses), key=lambda press: press.clicks)
        if not all(press.role == first.role and press.label for press, _ in presses):
            return cls()
        twins = {(press.twins, press.nth) for press, _ in presses}
        return cls(
            first.role,
            Rule.of([Case.chosen(row, press.label) for press, row in presses], untyped),
            patterns.common([(press.beside, row) for press, row in presses]),
            twins.pop() if len(twins) == 1 and first.role == "button" else None,
            first.clicks,
            first.focus,
        )

    @property
    def columns(self) -> set[str]:
        return self.label.columns | columns_of(self.beside)

    def among(self, named: Sequence[Element], row: Row) -> list[Element]:
        fitting = [each for each in named if not patterns.absent(self.beside, each.beside, row)]
        count, nth = self.twins or (1, 0)
        are_twins = len(fitting) == count and len({each.beside for each in fitting}) == 1
        return [fitting[nth]] if are_twins else fitting

    def allows(self, press: Press, row: Row) -> bool:
        label = self.label.text_for(row)
        return label is None or (press.role, press.label) == (self.role, label)
