"""What goes wrong on macOS, brought about on Linux."""

import os
import subprocess

import psutil

from tests.rig import until
from tests.sandbox_rig import machine_of_an_ordinary_user  # noqa: F401
from vibe_racer.processes import reaper


def test_tmpdir_stays_in_a_scratch_folder_with_a_long_path(machine):
    machine.scratch = machine.folder / "tmp/longer-than-the-limit/1"
    machine.scratch.mkdir(parents=True)
    machine.start_task()
    for output in machine.both('echo "made $(mktemp)"'):
        assert f"made {machine.scratch}/" in output


def test_git_never_opens_the_configuration_in_the_closed_home_folder(machine):
    """macOS refuses it with an error that is fatal to git. On Linux, a link to itself has that effect."""
    machine.start_task()
    script = "ln -s .gitconfig ~/.gitconfig; git status --short -uno && git config user.name"
    for output in machine.both(script):
        assert output.strip() == "Test"


def test_a_sessions_commands_hold_the_reapers_mark(machine):
    machine.start_task()
    assert f"/{reaper.TAG}=" in machine.session("readlink /proc/self/fd/9")[0]
    assert f"/{reaper.TAG}=" in machine.check("readlink /proc/self/fd/9", confined=False)[0]["output"]


def test_an_orphan_with_no_readable_environment_is_reaped_and_no_other(tmp_path):
    def orphan(tag):
        line = reaper.mark(tag, tmp_path) + "env -i /bin/sleep 30 >/dev/null 2>&1 & echo $!"
        process = psutil.Process(int(subprocess.check_output(line, shell=True)))
        until(lambda: process.name() == "sleep")
        return process

    def is_alive(process):
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE

    run = os.urandom(8).hex()
    ours = orphan(f"{run}-ours-1")
    other = orphan(f"{run}-other")
    try:
        reaper.reap(f"{run}-ours")
        until(lambda: not is_alive(ours), seconds=5)
        assert is_alive(other)
    finally:
        other.kill()
