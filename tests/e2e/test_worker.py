"""This machine's worker: when it counts as running, and which login it holds."""

import psutil

# Loaded by every Python that the command starts. It ends the worker at the last step before it is ready.
DIES_WHILE_CONNECTING = """
import os, sys, time

def fork():
    time.sleep(1)
    sys.exit("cannot start")

os.fork = fork
"""


def test_a_new_login_restarts_the_worker_and_a_dead_one_is_not_called_running(racer, tmp_path):
    racer("server", "start")
    racer.put({"sitecustomize.py": DIES_WHILE_CONNECTING}, tmp_path / "fault")
    racer.env |= {"AWS_SESSION_TOKEN": "fresh", "PYTHONPATH": str(tmp_path / "fault")}
    assert "The worker did not start" in racer("server", "start", code=1)

    del racer.env["PYTHONPATH"]
    assert "the worker is running" in racer("server", "start")
    worker = psutil.Process(racer.garage.daemon("worker")["pid"])
    assert worker.environ()["AWS_SESSION_TOKEN"] == "fresh"
