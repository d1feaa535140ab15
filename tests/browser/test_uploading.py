"""The upload page, and forms that are sent twice or too late."""

from playwright.sync_api import expect

from support.browser import heading, press
from support.cohorts import lines, write, write_study
from support.rest import settled, upload


def test_a_cut_upload_goes_on_with_loose_and_changed_files(page, api, tmp_path):
    for number in range(230):
        write(tmp_path / "many" / f"s{number}.txt", f"1 0.{number:03}5\n0.{number:03}5 1\n")
    rows = ((f"s{number}", ("control", "patient")[number % 2]) for number in range(230))
    labels = write(tmp_path / "dx.csv", lines(("id", "diagnosis"), *rows))
    posts = []

    def drop_from_the_second(route):
        posts.append(route.request.method == "POST")
        route.abort() if sum(posts) > 1 else route.continue_()

    page.route("**/files", drop_from_the_second)
    page.goto("/cohorts/new")
    page.get_by_label("Choose a folder").set_input_files(tmp_path / "many")
    page.get_by_label("Label table").set_input_files(labels)
    expect(page.get_by_label("Chosen files").get_by_role("listitem").nth(2)).to_contain_text(
        "many/s2.txt"
    )
    press(page, "Leave out many/s0.txt")
    press(page, "Upload and read")
    expect(page.get_by_text("200 of 229 files sent. The connection dropped")).to_be_visible()
    page.reload()
    page.unroute("**/files")

    cohort = page.url[-25:]
    changed = api.get(f"{cohort}/files").json()[-1]["name"]
    write(tmp_path / changed, "1 0.999\n0.999 1\n")
    page.get_by_label("Choose files").set_input_files(list((tmp_path / "many").iterdir()))
    press(page, "Upload and read")
    heading(page, "Start a run")
    expect(page.get_by_text(f"Replaced by a later upload: 1 file ({changed})")).to_be_visible()
    assert api.get(cohort).json()["description"]["classes"] == {"control": 115, "patient": 115}


def test_answering_two_questions_at_once_renaming_and_clicking_twice(page, api, tmp_path):
    folder, labels = write_study(tmp_path, names=("2", "1"))
    write(labels, labels.read_text().replace("diagnosis", "arm"))
    settled(api, cohort := upload(api, folder, labels))
    page.goto(cohort)
    page.get_by_label("Label column").select_option("arm")
    page.get_by_text("Reading options").click()
    page.get_by_label("Patient group").fill("1")
    press(page, "Read again")
    heading(page, "Start a run")
    assert api.get(cohort).json()["description"]["positive"] == "1"

    page.get_by_text("Rename", exact=True).click()
    page.get_by_label("New name").fill("Two arms")
    press(page, "Save the name")
    heading(page, "Two arms")

    # An empty answer keeps the browser on this page, as a slow next page would.
    page.route(f"{page.url[:-25]}/runs/*", lambda route: route.fulfill(status=204))
    button = page.get_by_role("button", name="Start run")
    with page.expect_request(lambda request: request.is_navigation_request()):
        button.evaluate("button => [1, 2].forEach(() => button.form.requestSubmit())")
    assert button.is_disabled()
    [run] = api.get("/runs", params={"cohort_id": cohort[-16:]}).json()
    api.post(f"/runs/{run['id']}/cancel")


def test_an_invitations_link_names_its_member_and_goes_with_the_next_name(page):
    page.goto("/members")
    page.get_by_label("Name", exact=True).fill("First")
    press(page, "Make the invitation")
    expect(page.get_by_label("Pass this link on to first.")).to_be_visible()
    page.get_by_label("Name", exact=True).fill("Second")
    expect(page.get_by_label("Pass this link on")).to_have_count(0)
