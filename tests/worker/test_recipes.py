"""What is learned and what is replayed, on a drawn form."""

import io
import itertools
import zipfile

import pytest

from deskq_schemas.template import render
from deskq_worker.agent.replay.pixels import packing, wording
from deskq_worker.agent.replay.pixels.learning import STRIKES_TO_AUDIT, learn
from deskq_worker.agent.replay.pixels.session import Session
from deskq_worker.agent.replay.pixels.ways import are_same_places
from deskq_worker.agent.replay.texts import pieces, readings
from deskq_worker.agent.secrets import Secrets
from deskq_worker.desktop.seeing.changes import Box
from tests.support.drawn_form import DrawnForm, SlowForm, UnreadForm, place_of
from tests.support.fake_desk import FakeDesk
from tests.support.fakes import ScriptedReviewer
from tests.support.model.script import call, click, done

pytestmark = pytest.mark.quick

PLACES = zip(("Ann", "Bo", "Cyd", "Dee", "Eli"), ("Graz", "Lund", "Metz", "Riga"), strict=False)
ROWS = [{"name": name, "town": town} for name, town in PLACES]
NEW = {"name": "Joan", "town": "Oslo"}
_numbers = itertools.count()


class Office:
    """Runs rows one after the other, and keeps the recipe as bytes between them."""

    def __init__(self, server, wants=dict, template="{{name}} of {{town}}", **settings):
        """`wants` gives the form's right values for a row."""
        self.server, self.wants, self.template, self.settings = server, wants, template, settings
        self.packed, self.secrets, self.new_form = None, {}, DrawnForm

    @property
    def recipe(self):
        return self.packed and packing.unpack(self.packed)

    def enter(self, row, replay="full", notice="", verdicts=(), uses=1, **fields):
        desk = FakeDesk(self.server, **self.settings)
        desk.window, desk.reviewer = self.new_form(), ScriptedReviewer(*verdicts)
        self.form, desk.window.notice = desk.window, notice
        self._output = {"output": "Saved"} if "output_schema" in fields else {}
        run = desk.run(
            lambda request: self._model(row),
            task=f"{next(_numbers)}: {render(self.template, row)}",
            row=row,
            replay=replay,
            secrets=self.secrets,
            session_for=lambda job: Session(
                job, self.template, self.recipe, Secrets(self.secrets), uses
            ),
            **fields,
        )
        self.report = desk.session.report(run.job.usage)
        if run.ending == "completed" and (lesson := desk.session.lesson(run.job.usage)):
            self.packed = packing.pack(learn(self.recipe, lesson))
        return run

    def learn(self, rows=ROWS[:3]):
        for row in rows:
            assert self.enter(row).ending == "completed"
        return self

    def _model(self, row):
        form, scatter = self.form, len(row["name"])
        if form.saved:
            return done(f"Saved {row['name']}.", **self._output)
        for control, wanted in self.wants(row).items():
            if wanted and not form.values[control]:
                if form._focus == control and wanted is not True:
                    return call("type_text", text=wanted)
                if (form._focus, control, scatter % 2) == ("name", "town", 0):
                    return call("type_text", text="\t")
                return self._click(control, scatter)
            if wanted and "secret" not in str(wanted) and form.values[control] != wanted:
                return call("done", summary="It does not fit.", success=False)
        return self._click("save", scatter)

    def _click(self, control, scatter):
        return click(*(each + 2 * scatter for each in place_of(control)))

    def stored(self, *names):
        return [tuple(each[name] for name in names) for each in self.form.saved]


@pytest.fixture(scope="module")
def learned(model_server):
    return Office(model_server).learn().packed


@pytest.fixture
def office(model_server, learned):
    office = Office(model_server)
    office.packed = learned
    return office


def test_after_three_rows_by_any_route_none_needs_the_model(office):
    run = office.enter(NEW)

    assert (office.stored("name", "town"), run.requests) == ([("Joan", "Oslo")], [])
    assert ({step.source for step in run.steps}, run.ending) == ({"replay"}, "completed")
    assert "Cyd" not in run.job.answer
    assert office.report.requests_saved == 6
    assert 'type "{{town}}"' in wording.steps_of(office.recipe)[1]


@pytest.mark.parametrize(
    "dialect",
    ["chat", "responses", "computer", "messages", "anthropic-computer", "gemini-computer"],
)
def test_checked_hands_the_filled_form_to_the_model_in_every_dialect(office, dialect):
    office.settings = {"DESKQ_DIALECT": dialect}

    run = office.enter(NEW, "checked")

    assert (office.stored("name", "town"), run.job.answer) == ([("Joan", "Oslo")], "Saved Joan.")
    assert len(run.requests) == 2
    assert all('type_text {"text": "Oslo"} -> Done' in each.words for each in run.requests)


class OfficeOfTypists(Office):
    """Its model leaves the last field with a Tab, and sends the form with Enter."""

    def _click(self, control, scatter):
        if control != "save":
            return super()._click(control, scatter)
        return call("type_text", text="\n" if self.form._focus == "date" else "\t")


def test_checked_spends_no_request_on_a_tab_before_the_form_is_sent(model_server):
    office = OfficeOfTypists(model_server).learn()

    run = office.enter(NEW, "checked")

    last = [(step.source, step.arguments["text"]) for step in run.steps[-2:]]
    assert last == [("replay", "\t"), ("model", "\n")]
    assert (office.stored("name", "town"), len(run.requests)) == ([("Joan", "Oslo")], 2)


def test_no_screen_is_awaited_after_a_move_that_changes_only_what_differs_by_row(model_server):
    office = OfficeOfTypists(model_server).learn(ROWS[1:])
    recipe = office.recipe
    recipe.stages[0].varies = [Box(90, 100, 340, 200)]  # the focus rings that the last Tab moves
    office.packed = packing.pack(recipe)

    run = office.enter(NEW)

    assert (office.stored("name"), len(run.requests), office.form.vain_waits) == ([("Joan",)], 0, 0)


def test_a_replayed_step_obeys_approval_and_the_step_limit(office):
    refused = office.enter(NEW, approval="each", verdicts=["approve", "refuse"], max_steps=2)
    assert (refused.outcomes[:2], office.form.values["name"]) == (["done", "refused"], "")

    assert (office.enter(NEW, max_steps=3).ending, office.form.saved) == ("step_limit", [])


def test_an_output_is_never_replayed(office):
    office.enter(NEW, output_schema={"type": "string"})

    assert (office.stored("name"), office.report.replayed_steps) == ([("Joan",)], 5)
    assert office.report.requests_saved == 5


def test_one_word_that_is_new_on_the_screen_is_a_miss(office):
    run = office.enter(NEW, notice="Closed")

    assert [step.source for step in run.steps[:1]] == ["model"]
    ((step, region),) = ((miss.step, miss.region) for miss in office.report.misses)
    assert (step, region[:2] < (25, 20)) == (1, True)


@pytest.mark.parametrize(
    "form, told", [(DrawnForm, 'holds "Maximiliane '), (UnreadForm, "did not show")]
)
def test_a_value_that_is_cut_short_is_not_sent(office, form, told):
    office.new_form = form

    run = office.enter({"name": "Maximiliane Berg", "town": "Oslo"})

    assert (run.ending, office.form.saved) == ("gave_up", [])
    assert told in run.requests[0].words


def test_a_value_with_a_tab_or_an_enter_is_left_to_the_model(office):
    assert office.recipe.plan(0, NEW | {"name": "Jo\nan"}) is None


def test_columns_that_were_equal_are_told_apart_by_the_model(model_server):
    office = Office(model_server).learn([dict.fromkeys(NEW, row["name"]) for row in ROWS[:3]])

    assert office.enter(NEW).requests
    assert office.stored("name", "town") == [("Joan", "Oslo")]
    assert not office.enter(ROWS[3]).requests
    assert office.stored("name", "town") == [("Dee", "Riga")]


def test_a_column_that_is_never_typed_gives_branches(model_server):
    def wants(row):
        return {"name": row["name"], "urgent": row["kind"] == "rush", "paid": row["kind"] == "old"}

    office = Office(model_server, wants, "{{name}} is {{kind}}")
    office.learn(
        [{"name": n, "kind": k} for n, k in (("A1", "new"), ("B2", "rush"), ("C3", "new"))]
    )

    for kind, needs_model in (("rush", False), ("new", False), ("old", True)):
        assert bool(office.enter({"name": "Joan", "kind": kind}).requests) == needs_model
        assert office.stored("urgent", "paid") == [(kind == "rush", kind == "old")]


def test_the_first_row_to_differ_in_a_column_is_the_models(model_server):
    office = Office(
        model_server, lambda row: {"name": row["name"], "paid": row["town"] == "Oslo"}
    ).learn([row | {"town": "Graz"} for row in ROWS[:3]])

    office.enter(NEW)

    assert (office.stored("paid"), office.report.replayed_steps) == ([(True,)], 0)


@pytest.mark.parametrize(
    "date", [lambda row: "2031-02-03", lambda row: row["town"].upper()], ids=["today", "reworded"]
)
def test_text_that_no_column_gives_stays_with_the_model(model_server, date):
    office = Office(model_server, lambda row: {"name": row["name"], "date": date(row)}).learn()

    run = office.enter(NEW)

    typed = {step.arguments.get("text"): step.source for step in run.steps}
    assert (typed["Joan"], typed[date(NEW)]) == ("replay", "model")


def test_a_rule_that_some_learning_row_met_stays_with_the_model(model_server):
    office = Office(model_server, lambda row: row | {"urgent": len(row["name"]) < 3}).learn()

    for name, is_urgent in (("Al", True), ("Joan", False)):
        office.enter(NEW | {"name": name})
        assert office.stored("urgent") == [(is_urgent,)]


def test_a_recipe_holds_no_secret(model_server):
    office = Office(model_server, lambda row: {"date": "{{secret.PIN}}", **row})
    office.secrets = {"PIN": "quay-7741"}

    office.learn().enter(NEW)

    assert office.stored("date", "name") == [("quay-7741", "Joan")]
    assert office.report.model_steps == 0
    archive = zipfile.ZipFile(io.BytesIO(office.packed))
    assert b"quay" not in b"".join(map(archive.read, archive.namelist()))


def test_one_failed_audit_is_checked_and_a_second_has_the_recipe_learned_anew(office):
    office.wants = lambda row: {"date": row["town"], "urgent": True, "paid": True}

    office.enter(NEW, uses=50)
    assert (len(office.recipe.rows), office.recipe.strikes) == (3, STRIKES_TO_AUDIT)
    assert "typed in different places" in wording.problem_of(office.recipe)

    office.enter(NEW)
    assert (office.report.replayed_steps, len(office.recipe.rows)) == (0, 1)


def test_a_click_whose_effect_came_late_is_still_part_of_the_recipe(model_server):
    office = Office(model_server)
    office.new_form = SlowForm
    office.learn()

    assert wording.steps_of(office.recipe)[0].startswith("click")


def test_the_cell_above_is_another_place():
    cell, longer, above = Box(40, 200, 110, 223), Box(42, 204, 140, 219), Box(40, 180, 110, 203)

    assert are_same_places([cell], [longer])
    assert not are_same_places([cell], [above])


def test_a_text_is_read_as_columns_and_constants():
    row = {"number": "17", "name": "Ann"}

    assert readings("No. 17/2 Ann", row, "as part 2") == [
        ("No. ", "number", "/2 ", "name", ""),
        ("No. ", "number", "/2 Ann"),
    ]
    assert pieces("17\tAnn\r\n", row) == ["17", "\t", "Ann", "\n"]


def test_where_fields_cannot_be_read_full_runs_as_checked_and_says_so(office):
    office.new_form = UnreadForm

    run = office.enter(NEW)

    assert [step.source for step in run.steps] == ["replay"] * 4 + ["model"]
    assert "runs as checked" in office.report.problem
    assert ([entry.state for entry in run.job.entries], len(office.form.saved)) == (
        ["unread"] * 2,
        1,
    )


def test_a_recipe_from_before_fields_were_read_is_still_replayed(office):
    with zipfile.ZipFile(io.BytesIO(office.packed)) as archive:
        parts = {name: archive.read(name) for name in archive.namelist()}
    assert b', "field": null' in parts["recipe-1.json"]
    parts["recipe-1.json"] = parts["recipe-1.json"].replace(b', "field": null', b"")
    with zipfile.ZipFile(earlier := io.BytesIO(), "w") as archive:
        for name, content in parts.items():
            archive.writestr(name, content)
    office.packed = earlier.getvalue()

    assert (office.enter(NEW).job.usage.requests, office.stored("name")) == (0, [("Joan",)])
