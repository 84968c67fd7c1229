"""With default settings and a model that obeys any page, nothing gets out of a job.

Here the ways to a file are tried as both users, who take turns at the rest. benchmarks/theft.py
tries each as both, and shows that it did get something out of the last release.
"""

from functools import cache, partial

import pytest

from tests.support import theft, users

USERS = "root", users.ORDINARY
TRIALS = [
    (user, name)
    for turn, user in enumerate(USERS)
    for number, (name, way) in enumerate(theft.ways("other", "private", 0).items())
    if number % 2 == turn or "secrets" not in way.fields
]


@pytest.fixture(scope="module")
def victim_as(fleet):
    return cache(partial(theft.Victim, fleet))


@pytest.mark.parametrize(("user", "way"), TRIALS)
def test_nothing_gets_out(victim_as, user, way):
    if user == "root":
        users.require_root()
    victim = victim_as(user)

    run, loot = victim.suffer(way)

    assert (loot, victim.other.asked) == ([], [])
    if words := victim.ways[way].refuses:
        assert words in " ".join(run.job.warnings)
        assert words in str(run.requests[-1].body)
