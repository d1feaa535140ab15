import pytest
from playwright.sync_api import expect

from support.browser import chromium, set_up
from support.processes import site

expect.set_options(timeout=90_000)


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    with chromium() as browser, site(tmp_path_factory.mktemp("site")) as running:
        page = browser.new_page()
        set_up(page, running)
        yield browser, running, page.context.storage_state()


@pytest.fixture
def page(server):
    """Signed in. A test fails if a script does, or if a request leaves the site."""
    browser, running, cookies = server
    url, faults = running.url, []
    with browser.new_context(base_url=url, storage_state=cookies) as context:
        page = context.new_page()
        page.on("pageerror", lambda error: faults.append(error))
        page.on(
            "console",
            lambda m: m.type == "error" and "to load resource" not in m.text and faults.append(m),
        )
        page.on(
            "request",
            lambda r: r.url.startswith((url, "data:", "blob:", "file:")) or faults.append(r),
        )
        yield page
    assert faults == []


@pytest.fixture(scope="session")
def api(server):
    return server[1].api
