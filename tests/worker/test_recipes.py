"""What is learned and what is replayed, by elements and by pixels, on a drawn form."""

import io
import zipfile
import zlib

import pytest

from deskq_worker.agent.replay.elements import patience, wording
from deskq_worker.agent.replay.pixels import wording as pixel_wording
from deskq_worker.agent.replay.pixels.learning import STRIKES_TO_AUDIT
from deskq_worker.agent.replay.pixels.ways import are_same_places
from deskq_worker.agent.replay.texts import pieces, readings
from deskq_worker.desktop.seeing.changes import Box
from tests.support.drawn_form import DrawnForm, SlowForm, UnreadForm
from tests.support.drawn_office import NEW, ROWS, Office, PixelOffice
from tests.support.model.script import call

pytestmark = pytest.mark.quick
of_both_kinds = pytest.mark.parametrize("kind", [Office, PixelOffice])


@pytest.fixture(autouse=True)
def _no_page_is_slow(monkeypatch):
    monkeypatch.setattr(patience, "_AFTER_CHANGE_SECONDS", 0)


@pytest.fixture
def office(model_server):
    return Office(model_server).learn()


@pytest.fixture
def pixels(model_server):
    return PixelOffice(model_server).learn()


def sources(run):
    return {step.arguments.get("text") or step.tool: step.source for step in run.steps}


def test_after_three_rows_by_any_route_none_needs_the_model(office):
    run = office.enter(NEW)

    assert (office.stored("name", "town"), run.requests) == ([("Joan", "Oslo")], [])
    assert ({step.source for step in run.steps}, run.ending) == ({"replay"}, "completed")
    assert ("Cyd" in run.job.answer, office.report.requests_saved) == (False, 6)
    assert wording.steps_of(office.recipe) == [
        "at Form: type {{name}} in name; type {{town}} in town; press save",
        'at Form: expect "Saved"',
    ]


@of_both_kinds
@pytest.mark.parametrize(
    "dialect",
    ["chat", "responses", "computer", "messages", "anthropic-computer", "gemini-computer"],
)
def test_checked_hands_the_filled_form_to_the_model_in_every_dialect(model_server, kind, dialect):
    office = kind(model_server, DESKQ_DIALECT=dialect).learn()

    run = office.enter(NEW, "checked")

    assert (office.stored("name", "town"), run.job.answer) == ([("Joan", "Oslo")], "Saved Joan.")
    assert len(run.requests) == 2
    assert all('"text": "Oslo"' in each.words for each in run.requests)


@of_both_kinds
def test_a_replayed_step_obeys_approval_and_the_step_limit(model_server, kind):
    office = kind(model_server).learn()

    refused = office.enter(NEW, approval="each", verdicts=["refuse"], max_steps=1)

    assert (refused.outcomes[0], office.form.values["name"]) == ("refused", "")
    assert (office.enter(NEW, max_steps=2).ending, office.form.saved) == ("step_limit", [])


def test_an_output_that_the_page_does_not_show_is_the_models(office):
    run = office.enter(NEW, output_schema={"type": "string"})

    assert (office.stored("name"), len(run.requests)) == ([("Joan",)], 1)


@of_both_kinds
def test_a_value_that_is_cut_short_is_not_sent(model_server, kind):
    office = kind(model_server).learn()

    run = office.enter({"name": "Maximiliane Berg", "town": "Oslo"})

    assert (run.ending, office.form.saved) == ("gave_up", [])
    assert 'holds "Maximiliane ' in run.requests[0].words


@of_both_kinds
def test_columns_that_were_equal_are_told_apart_by_the_model(model_server, kind):
    office = kind(model_server).learn([dict.fromkeys(NEW, row["name"]) for row in ROWS[:3]])

    assert sources(office.enter(NEW))["Joan"] == "model"
    assert office.stored("name", "town") == [("Joan", "Oslo")]
    assert sources(office.enter(ROWS[3]))["Dee"] == "replay"
    assert office.stored("name", "town") == [("Dee", "Riga")]


def test_a_column_that_is_never_typed_gives_branches(model_server):
    def wants(row):
        return {"name": row["name"], "urgent": row["kind"] == "rush", "paid": row["kind"] == "old"}

    office = Office(model_server, wants, "{{name}} is {{kind}}")
    office.learn(
        [{"name": n, "kind": k} for n, k in (("A1", "new"), ("B2", "rush"), ("C3", "new"))]
    )

    for kind, needs_model in (("rush", False), ("new", False), ("old", True), ("old", False)):
        assert bool(office.enter({"name": "Joan", "kind": kind}).requests) == needs_model
        assert office.stored("urgent", "paid") == [(kind == "rush", kind == "old")]


@of_both_kinds
def test_the_first_row_to_differ_in_a_column_is_the_models(model_server, kind):
    office = kind(model_server, lambda row: {"name": row["name"], "paid": row["town"] == "Oslo"})
    office.learn([row | {"town": "Graz"} for row in ROWS[:3]])

    office.enter(NEW)

    assert (office.stored("paid"), office.report.replayed_steps) == ([(True,)], 0)


def test_a_new_value_of_a_column_that_no_step_uses_is_checked(model_server):
    office = Office(model_server, lambda row: {"name": row["name"]}).learn()

    assert sources(office.enter(NEW)) == {"Joan": "replay", "click": "model"}
    assert "No step was seen to use town" in wording.problem_of(office.recipe)


@of_both_kinds
@pytest.mark.parametrize(
    "date", [lambda row: "2031-02-03", lambda row: row["town"].upper()], ids=["today", "reworded"]
)
def test_text_that_no_column_gives_stays_with_the_model(model_server, kind, date):
    office = kind(model_server, lambda row: {"name": row["name"], "date": date(row)}).learn()

    typed = sources(office.enter(NEW))

    assert (typed["Joan"], typed[date(NEW)]) == ("replay", "model")


@of_both_kinds
def test_a_rule_that_some_learning_row_met_stays_with_the_model(model_server, kind):
    office = kind(model_server, lambda row: row | {"urgent": len(row["name"]) < 3}).learn()

    for name, is_urgent in (("Al", True), ("Joan", False)):
        office.enter(NEW | {"name": name})
        assert office.stored("urgent") == [(is_urgent,)]


def test_a_rule_that_an_audit_meets_is_the_models_from_then_on(office):
    office.wants = lambda row: row | {"urgent": len(row["name"]) > 3}

    assert set(sources(office.enter(NEW, uses=50)).values()) == {"model"}
    office.enter(NEW | {"name": "Ingrid"})

    assert office.stored("name", "urgent") == [("Ingrid", True)]


@of_both_kinds
def test_a_recipe_holds_no_secret(model_server, kind):
    office = kind(model_server, lambda row: {"date": "{{secret.PIN}}", **row})
    office.secrets = {"PIN": "quay-7741"}

    run = office.learn().enter(NEW)

    assert office.stored("date", "name") == [("quay-7741", "Joan")]
    assert sources(run)["{{secret.PIN}}"] == "replay"
    if kind is Office:
        content = zlib.decompress(office.packed)
    else:
        archive = zipfile.ZipFile(io.BytesIO(office.packed))
        content = b"".join(map(archive.read, archive.namelist()))
    assert (b"secret.PIN" in content, b"quay" in content) == (True, False)


class WarningForm(DrawnForm):
    async def perform(self, gesture, guard):
        await super().perform(gesture, guard)
        self.notice = "Stock is low" * bool(self.saved)


class AcceptingOffice(Office):
    def _model(self, row):
        is_doubted = "has not answered as it did" in "".join(self.request.results[-1:])
        return call("accept_value", reason="A notice.") if is_doubted else super()._model(row)


def test_odd_rows_take_nothing_from_the_rest_and_a_change_is_learned_once(model_server):
    office = AcceptingOffice(model_server).learn()
    needs_model = []

    for form in (WarningForm, DrawnForm, WarningForm, DrawnForm, *[WarningForm] * 3, DrawnForm):
        office.new_form = form
        run = office.enter(ROWS[len(needs_model) % 4])
        assert (run.ending, len(office.form.saved)) == ("completed", 1)
        needs_model.append(bool(run.requests))

    assert needs_model == [True, False, True, False, True, False, False, False]


def test_by_pixels_full_runs_as_checked_and_says_so(pixels):
    pixels.new_form = UnreadForm

    run = pixels.enter(NEW)

    assert [step.source for step in run.steps] == ["replay"] * 4 + ["model"]
    assert "runs as checked" in pixels.report.problem
    assert ({entry.state for entry in run.job.entries}, len(pixels.form.saved)) == ({"unread"}, 1)


def test_by_pixels_a_text_whose_end_does_not_show_is_not_sent(pixels):
    pixels.new_form = UnreadForm

    run = pixels.enter({"name": "Maximiliane Berg", "town": "Oslo"})

    assert (run.ending, pixels.form.saved) == ("gave_up", [])
    assert "did not show" in run.requests[0].words


class OfficeOfTypists(PixelOffice):
    """Its model leaves the last field with a Tab, and sends the form with Enter."""

    def _click(self, control, scatter):
        if control != "save":
            return super()._click(control, scatter)
        return call("type_text", text="\n" if self.form._focus == "date" else "\t")


def test_by_pixels_no_request_is_spent_on_a_tab_before_the_form_is_sent(model_server):
    office = OfficeOfTypists(model_server).learn()

    run = office.enter(NEW, "checked")

    last = [(step.source, step.arguments["text"]) for step in run.steps[-2:]]
    assert last == [("replay", "\t"), ("model", "\n")]
    assert (office.stored("name", "town"), len(run.requests)) == ([("Joan", "Oslo")], 2)


def test_by_pixels_no_screen_is_awaited_after_a_move_that_changes_only_what_varies(model_server):
    office = OfficeOfTypists(model_server).learn(ROWS[1:])
    recipe = office.recipe
    recipe.stages[0].varies = [Box(90, 100, 340, 200)]  # the focus rings that the last Tab moves
    office.packed = office.storage.pack(recipe)

    run = office.enter(NEW)

    assert (office.stored("name"), len(run.requests), office.form.vain_waits) == ([("Joan",)], 2, 0)


def test_by_pixels_one_word_that_is_new_on_the_screen_is_a_miss(pixels):
    run = pixels.enter(NEW, notice="Closed")

    assert [step.source for step in run.steps[:1]] == ["model"]
    ((step, region),) = ((miss.step, miss.region) for miss in pixels.report.misses)
    assert (step, region[:2] < (25, 20)) == (1, True)


def test_by_pixels_a_value_with_a_tab_or_an_enter_is_left_to_the_model(pixels):
    assert pixels.recipe.plan(0, NEW | {"name": "Jo\nan"}) is None


def test_by_pixels_a_second_failed_audit_has_the_recipe_learned_anew(pixels):
    pixels.wants = lambda row: {"date": row["town"], "urgent": True, "paid": True}

    pixels.enter(NEW, uses=50)
    assert (len(pixels.recipe.rows), pixels.recipe.strikes) == (3, STRIKES_TO_AUDIT)
    assert "typed in different places" in pixel_wording.problem_of(pixels.recipe)

    pixels.enter(NEW)
    assert (pixels.report.replayed_steps, len(pixels.recipe.rows)) == (0, 1)


def test_by_pixels_a_click_whose_effect_came_late_is_still_part_of_the_recipe(model_server):
    office = PixelOffice(model_server)
    office.new_form = SlowForm
    office.learn()

    assert pixel_wording.steps_of(office.recipe)[0].startswith("click")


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
