"""What the pages of all rows have had in common. An objection is a sentence for people."""

from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import permutations

from deskq_worker.agent.checking.moments import looks_like_date
from deskq_worker.agent.checking.refusals import REFUSING
from deskq_worker.agent.replay.elements import patterns
from deskq_worker.agent.replay.elements.patterns import Pattern
from deskq_worker.agent.replay.elements.rules import Case, Rule
from deskq_worker.agent.replay.elements.views import Control, Name, View
from deskq_worker.agent.replay.texts import Row, columns_of, in_words
from deskq_worker.agent.text import quoted

Sight = tuple[View, Row]

_SIGHTS_COMPARED = 6


@dataclass(frozen=True)
class Expected:
    """Of a page, when a row comes to it or is about to press on it."""

    place: str
    dialogs: tuple[str, ...]
    names: frozenset[Name]
    holds: Mapping[Name, Rule]
    """What controls have always held, such as a default or the number of the row's record."""
    filled: frozenset[Name]
    """Those that have always held something, which the page may be slow to fill in."""
    shows: tuple[Pattern, ...]
    """Texts with the row's values."""
    identifying: frozenset[str]
    """The columns of those that no other row's page has had, as a list of all records would."""
    words: frozenset[str]
    """Of its alerts, and of all else while it has a dialog."""

    @classmethod
    def of(cls, sights: Sequence[Sight], apart: Collection[Name] = ()) -> "Expected":
        """`apart` are the controls that have rules of their own."""
        (first, row), cases = sights[0], dict[Name, list[Case]]()
        for view, values in sights:
            for control in view.controls:
                cases.setdefault(control.slot.name, []).append(Case(values, _held(control)))
        always = [n for n in cases if n not in apart and all(n in v.names for v, _ in sights)]
        rules = {name: Rule.of(cases[name]) for name in always if name.role != "cell"}
        shown = patterns.common([((*v.texts, *v.listed), values) for v, values in sights])
        shows = tuple(pattern for pattern in shown if len(pattern) > 1)
        return cls(
            patterns.place_of(first.place, row),
            _dialogs(first, row),
            frozenset(cases),
            {name: rule for name, rule in rules.items() if rule.readings},
            frozenset(name for name in rules if all(case.text for case in cases[name])),
            shows,
            frozenset(columns_of([each for each in shows if _tells_apart(each, sights)])),
            frozenset(word for view, _ in sights for word in patterns.words_in(_notices(view))),
        )

    @property
    def columns(self) -> set[str]:
        """Those that it would notice a wrong value of."""
        held = (set.intersection(*(set(r[1::2]) for r in h.readings)) for h in self.holds.values())
        return set(self.identifying).union(*held)

    def objection(self, view: View, row: Row, minds_defaults: bool = True) -> str | None:
        return next(self._objections(view, row, minds_defaults), None)

    def objection_to_place(self, view: View, row: Row) -> str | None:
        if patterns.place_of(view.place, row) != self.place:
            return f"The page is {quoted(view.place)}, and not {quoted(self.place)}."
        if _dialogs(view, row) != self.dialogs:
            return "A dialog has come up." if view.dialogs else "A dialog has not come up."
        return None

    def _objections(self, view: View, row: Row, minds_defaults: bool) -> Iterator[str]:
        yield from filter(None, [self.objection_to_place(view, row)])
        known = self.words | patterns.words_in(row.values())
        for text in _notices(view):
            if patterns.words_in([text]) - known:
                yield f"The page says {quoted(text)}."
        for pattern in patterns.absent(self.shows, (*view.texts, *view.listed), row):
            yield f"The page does not show {quoted(in_words(pattern))}."
        for name, held in self.holds.items():
            if held.columns & self.columns and name not in view.names:
                yield f"There is no {described(name)}."
        for control in view.controls:
            name, rule = control.slot.name, self.holds.get(control.slot.name)
            is_minded = minds_defaults or bool(rule and rule.columns & self.columns)
            if control.is_required and name not in self.names:
                yield f"There is a new {described(name)}, which is required."
            elif control.is_invalid:
                yield f"The {described(name)} is marked as invalid."
            elif is_minded and rule and _held(control) not in rule.texts_for(row):
                yield f"The {described(name)} holds {quoted(control.value)}, unlike before."
            elif is_minded and name in self.filled and not control.value:
                yield f"The {described(name)} is empty, unlike before."


@dataclass(frozen=True)
class Answer:
    """What has followed a press."""

    news: tuple[Pattern, ...]
    has_moved: bool
    words: frozenset[str]
    varies: bool
    """Whether rows have been answered in words of their own, as with a customer's address."""

    @classmethod
    def of(cls, samples: Sequence[tuple[View, View, Row]]) -> "Answer":
        found = patterns.common([(_news(*sample), sample[2]) for sample in samples])
        links = {patterns.masked(text) for _, after, _ in samples for text in after.links}
        news = tuple(p for p in found if len(p) > 1 or (p[0] not in links and patterns.words_in(p)))
        own = [
            patterns.words_in(_prose(before, after)) - patterns.words_in(row.values())
            for before, after, row in samples
        ]
        seen = Counter(word for words in own for word in words)
        is_telling_apart = any(len(own) > 1 and count == 1 for count in seen.values())
        return cls(
            news, all(_has_moved(*each) for each in samples), frozenset(seen), is_telling_apart
        )

    def objection(self, before: View, after: View, row: Row, has_sent: bool) -> str | None:
        """`has_sent` is whether the press may have been refused, so that no word may be new."""
        known = self.words | patterns.words_in((*row.values(), *before.texts))
        for text in _prose(before, after) if has_sent else ():
            is_heeded = not self.varies or REFUSING.search(text)
            if is_heeded and patterns.words_in([text]) - known:
                return f"The page answers {quoted(text)}."
        wanted = self.news if has_sent or not self.has_moved else ()
        for pattern in patterns.absent(wanted, _news(before, after, row), row):
            return f"The page has not answered {quoted(in_words(pattern))}."
        return None


def described(name: Name) -> str:
    kind = {"radio": "choice", "checkbox": "tick box", "cell": "cell"}.get(name.role, "field")
    return f"{kind} {quoted(name.label)}"


def _tells_apart(pattern: Pattern, sights: Sequence[Sight]) -> bool:
    return all(
        patterns.absent([pattern], (*view.texts, *view.listed), other)
        for (view, own), (_, other) in permutations(sights[:_SIGHTS_COMPARED], 2)
        if any(own.get(column) != other.get(column) for column in pattern[1::2])
    )


def _held(control: Control) -> str:
    """A default may be today's date."""
    return patterns.masked(control.value) if looks_like_date(control.value) else control.value


def _dialogs(view: View, row: Row) -> tuple[str, ...]:
    return tuple(patterns.place_of(title, row) for title in view.dialogs)


def _notices(view: View) -> list[str]:
    return [*view.alerts, *(text for text in view.texts if view.dialogs and text not in view.links)]


def _has_moved(before: View, after: View, row: Row) -> bool:
    return patterns.place_of(before.place, row) != patterns.place_of(after.place, row)


def _news(before: View, after: View, row: Row) -> list[str]:
    """A line that has joined a table on the same page is news. Another page's tables are not."""
    if _has_moved(before, after, row):
        return list(Counter(after.texts) - Counter(before.texts))
    return list(Counter((*after.texts, *after.listed)) - Counter((*before.texts, *before.listed)))


def _prose(before: View, after: View) -> list[str]:
    return [
        text for text in Counter(after.texts) - Counter(before.texts) if text not in after.links
    ]
