"""The dashboard as a company has it: behind Caddy's TLS, on an S3 bucket, and in Firefox too."""

import shutil
import ssl

import httpx2
import openpyxl
import pytest
from playwright.sync_api import expect
from selenium.webdriver import ActionChains
from selenium.webdriver.common.by import By

from tests.support.browser import press
from tests.support.bucket import bucket_in
from tests.support.certificates import self_signed
from tests.support.firefox import driven_firefox
from tests.support.fleet import API_KEY, Fleet, Run
from tests.support.model.script import HANG, computer, done
from tests.support.processes import (
    Process,
    clean_environment,
    free_port,
    is_listening,
    require,
    until,
)

CADDYFILE = """
{{
    admin off
    auto_https off
}}
https://127.0.0.1:{port} {{
    bind 127.0.0.1
    tls {folder}/own.pem {folder}/own.key
    reverse_proxy {api}
}}
"""
CLICK = {"type": "click", "button": "left", "x": 9, "y": 9}


@pytest.fixture(scope="module")
def fleet(tmp_path_factory):
    with (
        bucket_in(tmp_path_factory.mktemp("bucket")) as (settings, stored),
        Fleet(tmp_path_factory.mktemp("fleet"), api_settings=settings) as fleet,
    ):
        fleet.stored = stored
        yield fleet


@pytest.fixture(scope="module")
def _desk(fleet):
    return fleet.desk(DESKQ_DIALECT="computer")


@pytest.fixture(scope="module")
def secure_url(fleet):
    require(shutil.which("caddy"), "caddy")
    folder, port = fleet.folder, free_port()
    self_signed(folder)
    (folder / "Caddyfile").write_text(CADDYFILE.format(port=port, folder=folder, api=fleet.url))
    command = ["caddy", "run", "--config", folder / "Caddyfile"]
    caddy = fleet.own(Process(command, folder / "caddy.log", clean_environment(HOME=folder)))
    until(lambda: is_listening(port), what=lambda: caddy.log)
    return f"https://127.0.0.1:{port}"


def test_a_safety_check_the_live_view_and_events_pass_the_proxy(fleet, desk, chromium, secure_url):
    job = desk.waiting(computer(CLICK, safety_check="The page gives orders."), HANG)
    page = chromium.new_page(ignore_https_errors=True)
    page.goto(f"{secure_url}/#/waiting")
    page.get_by_label("API key").fill(API_KEY)
    press(page, "Sign in")

    expect(page.get_by_role("article")).to_contain_text("Warning: The page gives orders.")
    expect(page.get_by_alt_text("What the model saw")).to_have_js_property("naturalWidth", 1280)
    assert any(job.id in blob["path"] for blob in fleet.stored())
    assert [cookie["secure"] for cookie in page.context.cookies()] == [True]
    trusted = ssl.create_default_context(cafile=fleet.folder / "own.pem")
    events = f"{secure_url}/v1/jobs/{job.id}/events"
    with httpx2.stream("GET", events, headers=fleet.http.headers, verify=trusted) as stream:
        lines = stream.iter_lines()
        assert any('"needs_input"' in line for line in lines)
        press(page, "Approve")
        assert any('"outcome":"done"' in line for line in lines)
    page.get_by_role("link", name=job.task).click()
    press(page, "Take over")
    expect(page.get_by_text("You have the desktop")).to_be_visible()
    expect(page.locator(".desktop canvas")).to_have_js_property("width", 1280)
    expect(page.locator(".desktop p")).to_have_count(0)
    page.locator(".desktop").click()

    until(lambda: len(desk.window.clicks) == 2)
    assert desk.window.clicks[1][:2] == pytest.approx((640, 400), abs=3)
    fleet.client.wait(fleet.client.cancel(job))
    page.close()


def test_in_firefox_a_sheet_is_run_reviewed_and_downloaded(fleet, desk, tmp_path):
    task = fleet.model.script(computer(CLICK), computer(CLICK), done(), task="Visit Malmö")
    (tmp_path / "towns.csv").write_text("Town;Land\nMalmö;SE\n")

    with driven_firefox(tmp_path) as firefox:

        def find(path):
            return firefox.find_element(By.XPATH, f"//{path}")

        def double_click(label):
            usable = "not(ancestor-or-self::*[@disabled or @aria-disabled])"
            button = find(f"button[.='{label}' and {usable}]")
            firefox.execute_script("arguments[0].scrollIntoView({block: 'center'})", button)
            ActionChains(firefox).double_click(button).perform()

        firefox.get(fleet.client.dashboard_link())
        find("a[.='Batches']").click()
        find("a[.='Run a spreadsheet']").click()
        find("input[@type='file']").send_keys(str(tmp_path / "towns.csv"))
        find("textarea").send_keys("Visit ")
        find("button[.='Town']").click()
        find("input[@name='pool']").clear()
        find("input[@name='pool']").send_keys(desk.name)
        find("input[@name='approval']").click()
        double_click("Start 1 row")
        find("a[.='1 job needs you']").click()
        (job,) = fleet.client.jobs(search=task)

        double_click("Approve")
        find("*[.='Approved by DESKQ_API_KEY.']")
        find("p[contains(., 'step 2')]")
        fleet.client.decide(job, 2, "refuse")
        find("*[.='Refused by DESKQ_API_KEY.']")

        assert (Run(fleet, job).outcomes, len(desk.window.clicks)) == (["done", "refused"], 1)
        firefox.get(f"{fleet.url}/#/batches/{job.batch}")
        find("a[.='Download results']").click()
        saved = tmp_path / f"{job.batch}.xlsx"
        until(lambda: saved.exists() and saved.stat().st_size and not list(tmp_path.glob("*.part")))
    assert list(openpyxl.load_workbook(saved).active.values)[1][:4] == (
        "Malmö",
        "SE",
        2,
        "completed",
    )
