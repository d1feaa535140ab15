"""Reading a cohort in a child process, so that a parser's crash fails that upload alone."""

import json
import os
import signal
import subprocess
import sys
import threading
import time
from dataclasses import asdict

from elmscreen.compute.units import OnProgress, Stopped
from elmscreen.problems import Problem
from elmscreen_store import queue
from elmscreen_store.database import Database
from elmscreen_store.queue import Claim

CHILD = [sys.executable, "-P", "-m", "elmscreen_worker.reader"]
MOST_SECONDS = 3600


def read_in_child(database: Database, claim: Claim, report: OnProgress) -> None:
    """The child stores the outcome itself, and prints its progress as JSON lines."""
    environment = os.environ | database.settings.as_environment()
    share, file = 0.0, None
    with subprocess.Popen(
        [*CHILD, json.dumps(asdict(claim))], env=environment, stdout=subprocess.PIPE
    ) as child:

        def follow() -> None:
            nonlocal share, file
            for line in child.stdout or ():
                share, file = json.loads(line)

        follower = threading.Thread(target=follow, daemon=True)
        follower.start()
        deadline = time.monotonic() + MOST_SECONDS
        try:
            while follower.is_alive() and time.monotonic() < deadline:
                report(share)
                follower.join(0.1)
            report(share)
        finally:
            child.kill()
            follower.join()
    if child.returncode == -signal.SIGTERM:  # A batch system sends it to every process of a job.
        raise Stopped
    # This does nothing if the child has finished the unit.
    cause = "Reading crashed, ran out of memory or took over an hour."
    queue.fail(database, claim, Problem(cause, "Export the file again, or remove it.", file))
