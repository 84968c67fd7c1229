"""A program that follows the last release's docs keeps working."""

import inspect
import json
import pkgutil

import pytest

from deskq import Job, Step
from deskq_schemas.job import STATUSES
from tests.support import surface
from tests.support.release import LAST, release_at


@pytest.fixture(scope="module")
def released(tmp_path_factory):
    return json.loads(
        release_at(LAST, tmp_path_factory.mktemp("release")).python(inspect.getsource(surface))
    )


def test_status_keeps_the_six_values_that_polling_loops_know():
    assert STATUSES == ("queued", "running", "needs_input", "completed", "failed", "cancelled")


def test_a_client_takes_a_value_that_a_later_release_has_added():
    shared = {"created_at": "2028-04-17T09:00:00Z"}
    error = {"code": "novel", "message": "Something new."}

    job = Job(id="job_1", task="A task", status="failed", error=error, replay="novel", **shared)
    novel = dict.fromkeys(("source", "decision", "outcome"), "novel")
    step = Step(number=1, attempt=1, tool="click", arguments={}, **novel, **shared)

    assert {job.error.code, job.replay, step.source, step.decision, step.outcome} == {"novel"}


def test_every_name_that_deskq_exported_can_be_imported_with_its_members(released):
    assert "deskq.Client" in released["names"]
    for name, members in released["names"].items():
        assert set(members) - {"outdated"} <= set(surface.members_of(pkgutil.resolve_name(name))), (
            name
        )


@pytest.mark.parametrize("kind", ["flags", "routes"])
def test_no_released_flag_or_route_is_gone(released, kind):
    assert len(released[kind]) > 40
    assert set(released[kind]) - set(surface.describe()[kind]) == set()
