"""A recipe: its routes, and the rows that have fitted none. Only traces are stored."""

import zlib
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

from pydantic import BaseModel

from deskq_worker.agent.replay.elements.routes import Route
from deskq_worker.agent.replay.elements.shapes import Shape, shapes_of
from deskq_worker.agent.replay.elements.trace import Trace
from deskq_worker.agent.replay.elements.views import Name
from deskq_worker.agent.replay.reporting import ROWS_TO_LEARN, Spending
from deskq_worker.agent.replay.texts import LINE_PREFIX

ROWS_TO_TEACH = 2
MOST_ROWS = 60
_MOST_ROUTES = 6
_MOST_STRAYS = 10
_MOST_CHOICES = 12
_BLIND_ROWS = 2  # one may be an application that was slow to answer


@dataclass(frozen=True)
class Recipe:
    routes: tuple[Route, ...] = ()
    """The oldest first."""
    strays: tuple[Trace, ...] = ()
    blind_rows: int = 0
    spendings: tuple[Spending, ...] = ()

    @property
    def is_blind(self) -> bool:
        """Whether its rows do work that only pixels show."""
        return self.blind_rows >= _BLIND_ROWS and not self.routes

    @property
    def rows(self) -> int:
        return sum(len(route.traces) for route in self.routes) or len(self.strays)

    def learning(self, trace: Trace, has_missed: bool) -> "Recipe":
        """An odd row changes no route. Several that agree make another."""
        for number, route in enumerate(self.routes):
            if not route.would_pass(trace):
                continue
            wider = Route.of(route.shape, [*route.traces, trace])
            # But a row that met nothing odd, and still did otherwise, shows a rule in the task.
            if has_missed and wider.open_questions > route.open_questions:
                continue
            has_news = wider != route or any(
                len(route.unused[column]) < _MOST_CHOICES
                for column in route.unexplained(trace.record)
            )
            is_kept = len(route.traces) < MOST_ROWS or wider.open_questions > route.open_questions
            routes = *self.routes[:number], wider, *self.routes[number + 1 :]
            return replace(self, routes=routes) if has_news and is_kept else self
        strays = *self.strays[1 - _MOST_STRAYS :], trace
        if (founded := _founded(strays)) is None:
            return replace(self, strays=strays)
        rest = tuple(each for each in strays if each not in founded.traces)
        return replace(self, routes=(*self.routes[1 - _MOST_ROUTES :], founded), strays=rest)


def _founded(strays: Sequence[Trace]) -> Route | None:
    """By the last of them, if enough others agree with it."""
    alike = [each for each in strays if _names(each) == _names(strays[-1])]
    routes = []
    for shape in dict.fromkeys(shape for each in alike for shape in shapes_of(each)):
        traces = [each for each in alike if shape.fits(each)]
        needed = ROWS_TO_TEACH if all(each.by_person for each in traces) else ROWS_TO_LEARN
        if strays[-1] in traces and len(traces) >= needed:
            routes.append(Route.of(shape, traces))
    sound = (route for route in routes if not route.shape.loop or _repeats_for_lines(route))
    return min(
        sound, key=lambda r: (r.open_questions, -len(r.traces), not r.shape.loop), default=None
    )


def _repeats_for_lines(route: Route) -> bool:
    """Or else some pages are merely alike, as those of a wizard are."""
    columns = (column for number in route.shape.loop for column in route.stages[number].columns)
    has_several = any(len(each.record.lines) > 1 for each in route.traces)
    return has_several and any(column.startswith(LINE_PREFIX) for column in columns)


def _names(trace: Trace) -> set[Name]:
    """Those of the forms that it was given. The last page may list any number of records."""
    views = (visit.arrival for visit in trace.visits if visit.settings)
    return {name for view in views for name in view.names if name.role != "cell"}


class _StoredRoute(BaseModel):
    loop: tuple[int, int]
    is_short: bool
    stops: tuple[tuple[str, int], ...]
    traces: tuple[Trace, ...]


class _Stored(BaseModel):
    format: Literal["elements 1"]
    routes: list[_StoredRoute]
    strays: tuple[Trace, ...]
    blind_rows: int
    spendings: tuple[Spending, ...]


def pack(recipe: Recipe) -> bytes:
    routes = [
        _StoredRoute(
            loop=(route.shape.loop.start, route.shape.loop.stop),
            is_short=route.shape.is_short,
            stops=route.shape.stops,
            traces=route.traces,
        )
        for route in recipe.routes
    ]
    stored = _Stored(format="elements 1", **vars(recipe) | {"routes": routes})
    return zlib.compress(stored.model_dump_json().encode())


def unpack(packed: bytes) -> Recipe:
    stored = _Stored.model_validate_json(zlib.decompress(packed))
    routes = (Route.of(Shape(r.stops, range(*r.loop), r.is_short), r.traces) for r in stored.routes)
    return Recipe(tuple(routes), stored.strays, stored.blind_rows, stored.spendings)
