"""Reading a run's result."""

from sqlalchemy.orm import Session

from elmscreen.result import PREDICTION, Table, masks_npz, summary_json, table_csv
from elmscreen_store import results
from elmscreen_store.database import Database
from elmscreen_store.models import Action, Run, User
from elmscreen_web.report import standalone_report
from elmscreen_web.services import audit
from elmscreen_web.services.errors import NotFound, WrongState
from elmscreen_web.services.runs import with_result


def tables(database: Database, user: User, run_id: str) -> dict[str, Table]:
    with database.transaction() as session:
        return results.load_tables(session, with_result(session, user, run_id).id)


def file(database: Database, user: User, run_id: str, name: str) -> bytes:
    """One of the files that ``elmscreen run --out`` writes."""
    with database.transaction() as session:
        run = with_result(session, user, run_id)
        if not (run.summary or {})["complete"]:
            raise WrongState(f"The run's files are not complete: its status is {run.status}.")
        content = _content(session, run, name)
        audit.record(session, user, Action.DOWNLOAD, run.cohort_id, f"{name} of run {run.id}")
        return content


def _content(session: Session, run: Run, name: str) -> bytes:
    summary = run.summary or {}
    if name == "summary.json":
        return summary_json(summary)
    if name == "model.npz" and run.model:
        return run.model
    if name == "report.html":
        return standalone_report(run.cohort.name, summary, results.load_tables(session, run.id))
    if name == "masks.npz" and run.method != PREDICTION:
        features = results.load_tables(session, run.id, "features")["features"]
        return masks_npz(results.load_masks(session, run.id, summary["n_features"]), features)
    table = name.removesuffix(".csv")
    if table != name and table.isidentifier():
        for found in results.load_tables(session, run.id, table).values():
            return table_csv(found)
    raise NotFound("The run has no such file.")
