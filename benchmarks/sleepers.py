"""A Celery worker whose units only sleep, for benchmarks/server.py."""

import sys
import time
from functools import cache

from elmscreen.compute.units import Stage, Unit
from elmscreen.running.result import Result
from elmscreen_store.database import Database
from elmscreen_store.models import Run
from elmscreen_store.settings import Settings
from elmscreen_worker import running
from elmscreen_worker.presence import present
from elmscreen_worker.tasks import app


class Sleep:
    def __init__(self, n_units):
        self.n_units = n_units

    def next_stage(self, results):
        return Stage(
            [] if results else [Unit(str(n), 5) for n in range(self.n_units)], title="Sleeping"
        )

    def compute(self, key, results, report):
        time.sleep(5)
        return {}

    def weights_so_far(self, key, results):
        return None

    def reduce(self, results):
        return Result(
            {"complete": True, "n_subjects": 0, "n_features": 0, "metric": "r2", "held_out": None},
            {},
        )


@cache
def plan(database, run_id):
    with database.transaction() as session:
        return Sleep(session.get_one(Run, run_id).settings["n_rounds"])


running._plan = plan
app.conf.imports = ["sleepers"]

if __name__ == "__main__":
    with present(Database(Settings()), int(sys.argv[1]), "cpu"):
        app.worker_main(
            [
                "--quiet",
                "worker",
                f"--concurrency={sys.argv[1]}",
                "--without-gossip",
                "--without-mingle",
            ]
        )
