"""What a route makes of traces, and what it then does on a page. No desktop is involved."""

import pytest

from deskq_worker.agent.replay.elements import recipe as storage
from deskq_worker.agent.replay.elements.courses import Course, Fill, Objection, Push, Question
from deskq_worker.agent.replay.elements.outputs import output_in
from deskq_worker.agent.replay.elements.recipe import Recipe
from deskq_worker.agent.replay.elements.trace import Press, Record, Trace, Visit, joined
from deskq_worker.agent.replay.elements.views import Control, Name, Slot, View
from deskq_worker.desktop.elements import Element

pytestmark = pytest.mark.quick

SAVE, ADD = Press("button", "Save"), Press("button", "Add")
NAMES = "Alder", "Birch", "Cedar"


def slot(label, nth=0, role="textbox"):
    return Slot(Name(role, label), nth)


def form(*texts, place="form", listed=(), more=(), **values):
    controls = tuple(Control(slot(label), value) for label, value in values.items())
    return View(place, (*controls, *more), texts=texts, listed=listed)


def ending(*texts):
    view = form("Saved", *texts, place="list")
    return Visit(view, view)


def route_of(*traces):
    recipe = Recipe()
    for record, visits, *output in traces:
        recipe = recipe.learning(Trace(record, joined(visits), "", *output), has_missed=False)
    (route,) = storage.unpack(storage.pack(recipe)).routes
    return route


def named(name, *texts, press=SAVE, more=(), after=(), **others):
    empty, filled = (form(*texts, more=more, name=text) for text in ("", name))
    return Record({"name": name, **others}), [
        Visit(empty, filled, (slot("name"),), press),
        ending(*after),
    ]


def through_a_sub_form(*items):
    visits = []
    for count, item in enumerate(items):
        empty, filled = (form(listed=items[:count], item=text) for text in ("", item))
        visits.append(Visit(empty, filled, (slot("item"),), ADD))
    whole = form(listed=items, item="")
    lines = tuple({"item": item} for item in items)
    return Record({}, lines), [*visits, Visit(whole, whole, (), SAVE), ending()]


@pytest.mark.parametrize("later", [["Freight"] * 3, ["Freight", None, "Twine"]])
def test_lines_of_a_sub_form_replay_for_any_count_and_a_refused_one_is_a_miss(later):
    orders = (through_a_sub_form(*filter(None, pair)) for pair in zip(NAMES, later, strict=True))
    route = route_of(*orders)
    record, visits = through_a_sub_form("Bolts", "Gift wrap", "Nuts", "Rope")
    course, done = Course(route, record), []

    for visit in visits[:-1]:
        done += [fill.text for fill in course.next(visit.arrival, ())] if visit.settings else []
        done.append(course.next(visit.end, ()).label)
        assert course.advance(visit.press)

    assert " ".join(done) == "Bolts Add Gift wrap Add Nuts Add Rope Add Save"
    (course := Course(route, record)).advance(ADD)
    assert course.objection_to_arrival(visits[0].end, form("No such item", item="Bolts"))
    assert not course.objection_to_arrival(visits[0].end, visits[1].arrival)


def test_a_value_that_the_page_offers_as_a_choice_is_not_thereby_checked():
    route = route_of(*(named(name, "Normal", "Urgent", priority="Normal") for name in NAMES))

    assert not route.takes(Record({"name": "Dogwood", "priority": "Urgent"}))


def test_a_tick_box_of_a_list_is_never_taken_by_its_place():
    def queue(*ticks):
        boxes = (Control(slot("Select #", n, "checkbox"), tick) for n, tick in enumerate(ticks))
        return form(more=tuple(boxes))

    visit = Visit(queue("", ""), queue("ticked", ""), (slot("Select #", 0, "checkbox"),), SAVE)
    route = route_of(*((Record({"id": name}), [visit, ending()]) for name in NAMES))

    assert isinstance(Course(route, Record({"id": "Dogwood"})).next(queue("", ""), ()), Question)


def test_a_look_alike_record_is_not_opened_however_short_its_number():
    opens = [(n, Press("link", "Edit", beside=(n, "Open"))) for n in ("17", "204", "315")]
    route = route_of(
        *((Record({"id": n}), [Visit(form(), form(), (), p), ending()]) for n, p in opens)
    )
    found = [Element(n, "link", "Edit", beside=(n, "Open")) for n in ("315", "31")]

    assert route.stages[0].target.among(found, {"id": "31"}) == found[1:]


def test_a_day_that_was_picked_in_a_calendar_is_no_constant():
    route = route_of(*(named(name, press=Press("link", "17")) for name in NAMES))

    assert isinstance(Course(route, Record({"name": "Elm"})).next(form(name="Elm"), ()), Question)


def test_a_field_that_only_some_rows_had_is_waited_for_if_the_row_has_a_value_for_it():
    def with_tax(name):
        filled, both = form(name=name, tax=name[::-1]), (slot("name"), slot("tax"))
        record = Record({"name": name, "tax": name[::-1]})
        return record, [Visit(form(name=""), filled, both, SAVE), ending()]

    route = route_of(with_tax("Alder"), named("Birch", tax=""), with_tax("Cedar"))

    steps = [
        Course(route, Record({"name": "Elm", "tax": tax})).next(form(name="Elm"), ())
        for tax in ("T-1", "")
    ]
    assert list(map(type, steps)) == [Objection, Push]


def test_a_button_that_first_adds_fields_and_then_sends_is_an_opener_only_once():
    def in_two_goes(name):
        first = Visit(form(), form(), (), ADD)
        second = Visit(form(name=""), form(name=name), (slot("name"),), ADD)
        return Record({"name": name}), [first, second, ending()]

    course = Course(route_of(*map(in_two_goes, NAMES)), Record({"name": "Elm"}))

    assert course.next(form(), ()).opens == slot("name")
    assert course.next(form(name=""), ()) == [Fill(slot("name"), "Elm")]
    assert [course.is_opener(ADD, view) for view in (form(), form(name="Elm"))] == [True, False]


def test_an_output_is_read_only_where_all_that_has_shown_it_agrees():
    rows = [
        (*named(name, after=(f"Order SO-{n}", f"{n} in all")), {"id": n})
        for n, name in enumerate(NAMES, 1)
    ]
    spots = route_of(*rows).output

    def read(*texts):
        return output_in(spots, (form(), ending(*texts).arrival, {"name": "Elm"}))

    assert (read("Order SO-40", "40 in all"), read("Order SO-40", "41 in all")) == (
        {"id": 40},
        None,
    )
