"""Faults at random in a `Lab`. The seed fixes their order and length, but not what they hit."""

import random
import time
from collections import Counter
from contextlib import suppress

import psutil

from support.processes import computing, gone, wait_for


def _signal(processes, action):
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            action(process)


class Chaos:
    def __init__(self, lab, seed, most_seconds):
        self._lab = lab
        self._random = random.Random(seed)
        self._most_seconds = most_seconds
        self.struck = Counter()

    def _pause(self):
        time.sleep(self._random.uniform(0, self._most_seconds))

    def _freeze(self, processes):
        _signal(processes, psutil.Process.suspend)
        try:
            self._pause()
        finally:
            _signal(processes, psutil.Process.resume)

    def _restart(self, server):
        server.stop()
        self._pause()
        server.start()

    def _replace_worker(self, action):
        worker = self._lab.worker
        _signal([*worker.children(), worker], action)
        wait_for(lambda: gone(worker))
        self._lab.start_worker()

    def _one_process(self):
        processes = wait_for(lambda: computing(self._lab.worker))
        return [processes[int(self._random.random() * len(processes))]]

    def _faults(self):
        lab = self._lab
        return {
            "kill a worker process": lambda: _signal(self._one_process(), psutil.Process.kill),
            "kill the worker": lambda: self._replace_worker(psutil.Process.kill),
            "restart the worker": lambda: self._replace_worker(psutil.Process.terminate),
            "freeze a worker process": lambda: self._freeze(self._one_process()),
            "freeze the worker": lambda: self._freeze([lab.worker, *lab.worker.children()]),
            "kill and restart Redis": lambda: self._restart(lab.redis),
            "freeze Redis": lambda: self._freeze(lab.redis.processes()),
            "kill and restart Postgres": lambda: self._restart(lab.postgres),
            "freeze Postgres": lambda: self._freeze(lab.postgres.processes()),
        }

    def strike_until_ended(self, runs, most_faults):
        """Every kind of fault comes once before any comes again, and each while a unit is held."""
        faults = self._faults()
        ids = ", ".join(f"'{run[-16:]}'" for run in runs)
        active = f"SELECT count(*) FROM runs WHERE id IN ({ids}) AND finished_at IS NULL"
        held = """SELECT count(*) FROM units
            WHERE status = 'claimed' AND lease_until > date_part('epoch', now())"""
        deck = []
        for _ in range(most_faults):
            self._pause()
            wait_for(lambda: self._lab.sql(held) or not self._lab.sql(active), 200)
            if not self._lab.sql(active):
                return
            deck = deck or self._random.sample(list(faults), len(faults))
            faults[name := deck.pop()]()
            self.struck[name] += 1
