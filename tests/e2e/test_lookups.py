"""Rows in doubt are looked up in Django's admin site. Judged by its database."""

import pytest

from tests.support.fleet import Fleet
from tests.support.office import rows
from tests.support.office.troubled_batch import BEFORE_SAVE, TroubledBatch


@pytest.mark.timeout(480)
def test_each_row_is_there_once_or_is_reported_as_not_there(tmp_path):
    values = list(map(rows.entry, range(4)))
    values[3]["amount"] = f"{rows.LARGEST_AMOUNT + 1}.00"
    kinds = (
        BEFORE_SAVE,
        "a worker killed after Save",
        "a save that shows success and stores nothing",
    )
    faults = {row["number"]: kind for row, kind in zip(values, kinds, strict=False)}
    with Fleet(tmp_path, api_settings={"DESKQ_LEASE_SECONDS": 5}) as fleet:
        troubled = TroubledBatch(fleet, values, faults, workers=1)

        batch = troubled.run(400, lookup_after_seconds=0, profile="ledger", replay="checked")

        jobs = list(fleet.client.jobs(batch=batch))
        assert troubled.struck == dict.fromkeys(kinds, 1)
        assert [job.effect for job in jobs] == ["claimed", "confirmed", "claimed", "none"]
        assert jobs[3].error.code == "rejected"
        assert "less than or equal to 50000" in jobs[3].error.message
        told = [each.words for task in fleet.model.requests.values() for each in task]
        assert any("was interrupted. Its work has since been found not" in each for each in told)
        assert [each["row"] for each in troubled.reconcile()["missing"]] == [3, 4]
        assert troubled.accounts() == {("confirmed", "once"): 2, ("none", "absent"): 2}
