"""{{totp.NAME}}, on a clock that the tests set."""

import asyncio
from unittest.mock import patch

import pyotp
import pytest

from deskq_schemas.one_time_codes import generator_for, seeds_among
from deskq_schemas.template import render
from deskq_worker.agent import secrets

pytestmark = pytest.mark.quick

SEED = "GEZDGNBVGY3TQOJQGEZDGNBVGY3TQOJQ"  # that of RFC 6238's examples


@pytest.mark.parametrize(
    ("seed", "code"),
    [
        (SEED, "287082"),
        ("gezd gnbv gy3t qojq gezd gnbv gy3t qojq\n", "287082"),
        (f"otpauth://totp/Shop:clerk?secret={SEED}&issuer=Shop&digits=8", "94287082"),
    ],
)
def test_a_seed_is_taken_as_sites_show_it(seed, code):
    assert generator_for(seed).at(59) == code


@pytest.mark.parametrize(
    "seed", ["123456", "not base32 at all, 0189!", f"otpauth://hotp/a?secret={SEED}", "otpauth://"]
)
def test_what_is_no_seed_is_refused_before_the_job_starts(seed):
    with pytest.raises(ValueError, match=r"secrets\.A: is neither"):
        seeds_among({"A": seed}, ["Type {{totp.A}}"])


def test_a_seed_cannot_be_typed_too_and_no_row_can_ask_for_a_code():
    with pytest.raises(ValueError, match="never typed"):
        seeds_among({"A": SEED}, ["{{totp.A}}", "{{secret.A}}"])
    for row in ({"a": "{{totp.A}}", "b": "x"}, {"a": "{{ totp", "b": ".A}}"}):
        with pytest.raises(ValueError, match="must not contain"):
            render("{{a}}{{b}}", row)


@pytest.mark.parametrize(("second", "typed_at"), [(1_000_000_020, 0), (1_000_000_047, 3.05)])
def test_a_code_that_is_about_to_run_out_is_waited_out(second, typed_at):
    clock = [second]

    async def sleep(seconds):
        clock[0] += seconds

    with patch.object(secrets, "time") as time, patch.object(secrets.asyncio, "sleep", sleep):
        time.time = lambda: clock[0]
        typed = asyncio.run(secrets.Secrets({"A": SEED}).fill_in("{{totp.A}}\n"))

    assert clock[0] - second == pytest.approx(typed_at, abs=0.01)
    assert typed == f"{pyotp.TOTP(SEED).at(int(clock[0]))}\n"
