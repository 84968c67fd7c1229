"""Runs rows through a drawn form in turn, and keeps the recipe as bytes between them."""

import itertools
from functools import partial

from deskq_schemas.template import render
from deskq_worker.agent.replay.elements import recipe as elements
from deskq_worker.agent.replay.elements.session import ElementSession
from deskq_worker.agent.replay.pixels import packing
from deskq_worker.agent.replay.pixels.session import PixelSession
from tests.support.drawn_form import DrawnForm, place_of
from tests.support.fake_desk import FakeDesk
from tests.support.fakes import ScriptedReviewer
from tests.support.model.script import call, click, done

PLACES = zip(("Ann", "Bo", "Cyd", "Dee", "Eli"), ("Graz", "Lund", "Metz", "Riga"), strict=False)
ROWS = [{"name": name, "town": town} for name, town in PLACES]
NEW = {"name": "Joan", "town": "Oslo"}
_numbers = itertools.count()


class Office:
    session, storage = ElementSession, elements

    def __init__(self, server, wants=dict, template="{{name}} of {{town}}", **settings):
        """`wants` gives the form's right values for a row."""
        self.server, self.wants, self.template, self.settings = server, wants, template, settings
        self.packed, self.secrets, self.new_form = None, {}, DrawnForm

    @property
    def recipe(self):
        return self.packed and self.storage.unpack(self.packed)

    def enter(self, row, replay="full", notice="", verdicts=(), uses=1, **fields):
        desk = FakeDesk(self.server, **self.settings)
        desk.window, desk.reviewer = self.new_form(), ScriptedReviewer(*verdicts)
        self.form, desk.window.notice = desk.window, notice
        self._output = {"output": "Saved"} if "output_schema" in fields else {}
        run = desk.run(
            partial(self._answer, row),
            task=f"{next(_numbers)}: {render(self.template, row)}",
            row=row,
            replay=replay,
            secrets=self.secrets,
            session_for=lambda job, reader: self.session(
                job, self.template, self.recipe, reader, uses
            ),
            **fields,
        )
        self.report = desk.session.report(run.job.usage)
        if run.ending == "completed" and desk.session.has_lesson:
            recipe = desk.session.taught(self.recipe, run.job.usage, run.job.output)
            self.packed = self.storage.pack(recipe)
        return run

    def learn(self, rows=ROWS[:3]):
        for row in rows:
            assert self.enter(row).ending == "completed"
        return self

    def _answer(self, row, request):
        self.request = request
        return self._model(row)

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


class PixelOffice(Office):
    session, storage = PixelSession, packing
