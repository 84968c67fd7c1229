"""The dashboard in a real browser."""

import shutil
from contextlib import contextmanager

from playwright.sync_api import expect, sync_playwright

from tests.support.fleet import LOOPBACK_ONLY

expect.set_options(timeout=30_000)


@contextmanager
def chromium():
    with sync_playwright() as playwright:
        path = shutil.which("chromium")
        yield playwright.chromium.launch(executable_path=path, args=[LOOPBACK_ONLY])


def press(page, label):
    page.get_by_role("button", name=label, exact=True).click()
