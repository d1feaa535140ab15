"""Chromium, for the browser tests and the benchmarks."""

from contextlib import contextmanager

from playwright.sync_api import sync_playwright

from support.processes import program

PASSWORD = "a long password"


@contextmanager
def chromium():
    path = program("chromium", "chromium-browser", "google-chrome")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=path, args=["--disable-gpu"])
        yield browser
        browser.close()


def set_up(page, running):
    page.goto(running.printed(r"one-time link: (\S+)"))
    page.get_by_label("Password").fill(PASSWORD)
    page.get_by_role("button", name="Set up and sign in").click()
    page.get_by_role("heading", name="Cohorts").wait_for()
