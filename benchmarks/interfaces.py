"""What a user waits for through each interface, in seconds, on a small and a large cohort."""

import subprocess
from collections.abc import Iterator
from pathlib import Path
from urllib.parse import urlencode

from elmscreen import load_model, predict, read_cohort
from elmscreen.data.synthetic import planted_edges
from elmscreen.reporting.exports import export
from elmscreen.reporting.report import standalone_report
from elmscreen.running.execution import execute
from elmscreen.running.spec import specify_run
from serving import ended, scratch, start, write_cohort
from support.browser import chromium, drawn, press, set_up
from support.browser import heading as wait_for_heading
from support.processes import COMMAND, site
from support.rest import upload
from timing import heading, row, timed


def command(*words: object) -> None:
    subprocess.run([*COMMAND, *map(str, words)], check=True, capture_output=True)


def measure(folder: Path, n_regions: int, n_rounds: int, page, api) -> Iterator[tuple[str, list]]:
    """Each step as (browser, REST, command, Python); None where an interface does not have it."""
    data, labels = write_cohort(folder, *planted_edges(200, n_regions, seed=31)[:2], n_regions)
    made, files = {}, (data, "--labels", labels)

    def browser_read() -> None:
        page.get_by_label("Choose a folder").set_input_files(data)
        page.get_by_label("Label table").set_input_files(labels)
        press(page, "Upload and read")
        wait_for_heading(page, "Start a run")

    page.goto("/cohorts/new")
    yield (
        "read",
        [
            browser_read,
            lambda: made.update(cohort=ended(api, upload(api, data, labels), 0.02)["id"]),
            lambda: command("inspect", *files),
            lambda: made.update(data=read_cohort(data, labels=labels)),
        ],
    )

    def browser_run() -> None:
        page.get_by_text("Settings", exact=True).click()
        page.get_by_role("spinbutton", name="Rounds").fill(str(n_rounds))
        press(page, "Start run")
        page.get_by_text("The verdict in full").wait_for(timeout=600_000)

    spec = specify_run(made["data"].describe(), overrides={"n_rounds": n_rounds})
    yield (
        f"run, {n_rounds} rounds",
        [
            browser_run,
            lambda: made.update(
                run=ended(api, start(api, made["cohort"], n_rounds=n_rounds))["id"]
            ),
            lambda: command(
                "run", *files, "--set", f"n_rounds={n_rounds}", "--out", folder / "out"
            ),
            lambda: made.update(result=execute(spec.plan(made["data"]), 2)),
        ],
    )
    url, result = f"/runs/{made['run']}", made["result"]

    def threshold() -> None:
        page.get_by_label("Weight at least").fill("1")
        drawn(page, "Connectome heatmap")

    yield (
        "result page, heatmap drawn",
        [
            lambda: (page.goto(f"{url}/findings?min=0"), drawn(page, "Connectome heatmap")),
            None,
            None,
            None,
        ],
    )
    yield "move the threshold", [threshold, None, None, None]
    yield (
        "report",
        [None, lambda: api.get(f"{url}/report.html"), None, lambda: standalone_report("", result)],
    )
    for name in ("features.csv", "tables.xlsx"):
        yield (
            name,
            [None, lambda n=name: api.get(f"{url}/{n}"), None, lambda n=name: export(result, n)],
        )
    ids = {"run_id": made["run"], "cohort_id": made["cohort"]}
    page.goto(f"/predict?{urlencode(ids)}")
    yield (
        "predict",
        [
            lambda: (press(page, "Predict"), wait_for_heading(page, "Predicted 200")),
            lambda: ended(api, "/runs/" + api.post("/runs/predict", json=ids).json()["id"], 0.02),
            lambda: command("predict", folder / "out", *files, "--out", folder / "new.csv"),
            lambda: predict(load_model(folder / "out"), made["data"]),
        ],
    )


def main() -> None:
    heading("cohort", "step", "browser", "REST", "command", "Python")
    row("", "--help", "", "", timed(lambda: command("--help"), 3)[0], "")
    with scratch() as folder, chromium() as browser:
        serving = site(folder)
        seconds, running = timed(serving.__enter__)
        try:
            row("", "start the site, and make a token", "", "", seconds, "")
            page = browser.new_page(base_url=running.url)
            page.set_default_timeout(120_000)
            set_up(page, running)
            for n_regions, n_rounds in ((90, 100), (400, 5)):
                for step, works in measure(
                    folder / str(n_regions), n_regions, n_rounds, page, running.api
                ):
                    repeats = 3 if step.startswith("result") else 1
                    row(
                        f"200 x {n_regions} regions",
                        step,
                        *(timed(work, repeats)[0] if work else "" for work in works),
                    )
        finally:
            serving.__exit__(None, None, None)


if __name__ == "__main__":
    from playwright.sync_api import expect

    expect.set_options(timeout=120_000)
    main()
