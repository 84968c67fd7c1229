"""A short chaos run. benchmarks/chaos.py is the long one."""

import pytest

from tests.support.chaos import FAULTS, LEASE, Chaos, without_token_check
from tests.support.fleet import Fleet


@pytest.mark.timeout(400)
def test_no_fault_loses_a_job_or_repeats_a_click(tmp_path):
    with Fleet(tmp_path, DESKQ_LEASE_SECONDS=LEASE) as fleet:
        chaos = Chaos(fleet, workers=2, seed=1)

        through_restarts = chaos.run(["restart_redis", "kill_api", "restart_redis"])
        through_all = chaos.run(FAULTS)

        assert {job.status for job in through_restarts} == {"completed"}
        assert sum(job.status == "completed" for job in through_all) > len(FAULTS)
        assert chaos.pauses and any(job.batch for job in through_all)
        assert chaos.violations() == []


def test_the_run_fails_without_the_token_check(tmp_path):
    with Fleet(tmp_path, DESKQ_LEASE_SECONDS=LEASE, **without_token_check(tmp_path)) as fleet:
        chaos = Chaos(fleet, workers=2, seed=1)

        chaos.run(["freeze_worker_before_it_acts"])

        assert any("clicked 2 times" in violation for violation in chaos.violations())
