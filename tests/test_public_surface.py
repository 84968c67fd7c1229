"""Users never upgrade their programs, so what the last release offered stays as it was."""

import inspect
import json
import pkgutil

import pytest

from tests.support import surface
from tests.support.release import build_release


@pytest.fixture(scope="module")
def released(tmp_path_factory):
    return json.loads(build_release(tmp_path_factory).python(inspect.getsource(surface)))


@pytest.fixture(scope="module")
def todays():
    return surface.describe()


def test_no_field_of_the_api_gains_or_loses_a_value(released, todays):
    """A released client rejects a value that it does not know. Add a field instead."""
    # A batch's `defaults` has a subclass of its own, whose name is not on the wire.
    sets = released["value_sets"].items()
    frozen = {field.replace("JobOptions.", "JobDefaults."): values for field, values in sets}

    assert set(frozen) >= {
        *("Job.status", "JobError.code", "Step.outcome", "Step.decision"),
        *("Worker.state", "Pending.kind", "Job.approval", "Batch.counts"),
    }
    assert {field: todays["value_sets"].get(field) for field in frozen} == frozen


def test_every_released_name_can_be_imported_with_its_members(released):
    assert {"deskq.Client", "deskq_schemas.limits.STEPS"} <= set(released["names"])
    for name, members in released["names"].items():
        assert set(members) <= set(surface.members_of(pkgutil.resolve_name(name))), name


@pytest.mark.parametrize("kind", ["flags", "routes"])
def test_no_released_flag_or_route_is_gone(released, todays, kind):
    assert len(released[kind]) > 40
    assert set(released[kind]) - set(todays[kind]) == set()
