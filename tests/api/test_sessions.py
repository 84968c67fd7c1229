"""Signing in to the dashboard, over plain HTTP."""

import httpx2
import pytest

from tests.support.fleet import API_KEY


@pytest.fixture
def browser(fleet):
    with httpx2.Client(base_url=fleet.url) as client:
        yield client


def sign_in(browser, secret, **headers):
    return browser.post("/session", headers={"Authorization": f"Bearer {secret}", **headers})


def test_the_key_gives_a_guarded_cookie_that_signing_out_ends(fleet, browser):
    assert sign_in(browser, "a-guess").status_code == browser.get("/v1/jobs").status_code == 401

    cookie = sign_in(browser, API_KEY).headers["Set-Cookie"]

    assert "HttpOnly" in cookie and "SameSite=strict" in cookie and API_KEY not in cookie
    assert browser.get("/v1/jobs").status_code == 200
    (ticket,) = browser.cookies.values()
    assert ticket not in " ".join(fleet.redis.client.keys())
    assert browser.post("/session/links").status_code == 401
    browser.delete("/session", headers={"Origin": fleet.url})
    assert browser.get("/v1/jobs", headers={"Cookie": cookie.split(";")[0]}).status_code == 401


def test_behind_tls_the_cookie_is_secure(browser):
    assert "Secure" in sign_in(browser, API_KEY, Origin="https://a.example").headers["Set-Cookie"]


@pytest.mark.parametrize("origin", [None, "null", "http://127.0.0.1:1", "http://a.example"])
def test_a_write_with_the_cookie_must_come_from_the_dashboard(fleet, browser, origin):
    sign_in(browser, API_KEY)
    job = fleet.client.submit("Keep me")

    def cancel(origin):
        return browser.post(
            f"/v1/jobs/{job.id}/cancel", headers={"Origin": origin} if origin else {}
        )

    assert (cancel(origin).status_code, fleet.client.get(job).status) == (403, "queued")
    assert cancel(fleet.url).json()["status"] == "cancelled"


def test_a_link_works_once_and_is_no_key(fleet, browser):
    address, _, ticket = fleet.cli("dashboard").stdout.strip().partition("/#link=")

    assert address == fleet.url
    assert browser.get("/v1/jobs", headers={"Authorization": f"Bearer {ticket}"}).status_code == 401
    assert [sign_in(browser, ticket).status_code for _ in range(2)] == [204, 401]


def test_a_session_survives_a_restart_but_not_the_withdrawal_of_its_key(fleet, browser):
    sign_in(browser, "an-older-key")

    fleet.restart_api()
    assert browser.get("/v1/jobs").status_code == 200

    fleet.api.environment["DESKQ_API_KEY"] = API_KEY
    fleet.restart_api()
    assert browser.get("/v1/jobs").status_code == 401
