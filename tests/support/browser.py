"""Chromium, for the browser tests and the benchmarks."""

from contextlib import contextmanager

from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect, sync_playwright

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


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def start_run(page, rounds, nodes):
    page.get_by_text("Settings", exact=True).click()
    page.get_by_role("spinbutton", name="Rounds").fill(str(rounds))
    page.get_by_role("spinbutton", name="Hidden nodes").fill(str(nodes))
    press(page, "Start run")


def open_part(page, name):
    """Of a result."""
    link = page.get_by_role("navigation", name="Parts of the result").get_by_role("link", name=name)
    link.click(timeout=90_000)
    expect(link).to_have_attribute("aria-current", "page")
    page.wait_for_load_state()


def heading(page, name):
    expect(page.get_by_role("heading", name=name)).to_be_visible()


def drawn(page, label):
    """A figure, brought into view, once it is up to date."""
    plot = page.get_by_role("group", name=label, exact=True)
    plot.scroll_into_view_if_needed()
    # It is drawn only while in view, and a page that is still being laid out can push it away.
    for _ in range(100):
        if plot.get_attribute("aria-busy") == "false":
            break
        page.wait_for_timeout(20)
        plot.scroll_into_view_if_needed()
    expect(plot).to_have_attribute("aria-busy", "false")
    return plot


def traces(page, label):
    return drawn(page, label).locator(".canvas").evaluate("canvas => canvas.data")


def serious_faults(page):
    """What axe-core finds."""
    violations = Axe().run(page).response["violations"]
    serious = (fault for fault in violations if fault["impact"] in ("serious", "critical"))
    return [(page.url, fault["id"], fault["nodes"][0]["html"]) for fault in serious]
