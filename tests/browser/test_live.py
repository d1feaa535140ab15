"""Pages that stay up to date, and say when they are not."""

import pytest
from playwright.sync_api import expect

from support.browser import press, serious_faults
from support.rest import settled, start, upload


@pytest.fixture
def soon(page):
    """Waits for what a locator should show, with the page's clock running fast."""
    page.clock.install()

    def shows(locator, count=1):
        for _ in range(300):
            if locator.count() == count:
                return
            page.clock.run_for(1000)
            page.wait_for_timeout(50)
        expect(locator).to_have_count(count)

    return shows


def test_lists_follow_changes_and_tell_of_lost_contact(page, api, study, soon):
    settled(api, cohort := upload(api, *study))
    finished = [start(api, cohort) for _ in range(2)]
    for run in finished:
        settled(api, run)
    page.set_viewport_size({"width": 375, "height": 700})
    page.goto("/")
    tick = page.locator(f"#run-{finished[0][-16:]} input")
    tick.check()
    run = start(api, cohort, n_rounds=5000, n_hidden=2000)
    soon(page.locator(f"#run-{run[-16:]}"))
    expect(tick).to_be_checked()
    expect(tick).to_be_focused()

    lost = page.locator("[data-contact]:visible", has_text="no contact with the server")
    for url in ("/queue", run):
        page.goto(url)
        page.get_by_text("admin").first.click()
        page.context.set_offline(True)
        soon(lost)
        page.context.set_offline(False)
        soon(lost, 0)

    for url in ("/", "/members", "/account", "/audit", "/queue"):
        page.goto(url)
        widths = page.locator(".list").evaluate_all("all => all.map((list) => list.scrollWidth)")
        assert 0 < max(widths) < 375, url
    assert serious_faults(page) == []
    page.get_by_role("region", name="Runs under way").focus()
    api.delete(run)
    soon(page.locator(f"a[href='{run}']"), 0)
    page.context.clear_cookies()
    soon(page.get_by_text("You are signed out"))


def test_a_new_token_or_member_is_listed_at_once_and_its_secret_stays(page):
    page.goto("/account")
    page.get_by_label("What the new token is for").fill("cluster")
    press(page, "Make a token")
    row = page.get_by_role("row", name="cluster")
    expect(row).to_be_visible()
    expect(page.get_by_label("Copy the token now")).to_be_visible()
    row.get_by_role("button", name="Revoke").click()
    expect(row).to_have_count(0)

    page.goto("/members")
    page.get_by_label("Name", exact=True).fill("newcomer")
    press(page, "Make the invitation")
    page.get_by_role("row", name="newcomer").get_by_text("Make a password link").click()
    expect(page.get_by_role("row", name="newcomer").get_by_label("Pass this link")).to_be_visible()
