"""Trying the sandbox before anything is spent, and saying why it does not work."""

import os
import re
import shlex
import shutil
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import psutil

from vibe_racer import files
from vibe_racer.agent import binary, confined, surroundings
from vibe_racer.agent.launch import Launch
from vibe_racer.agent.user_settings import Restrictions, managed_files, managed_variables
from vibe_racer.errors import Halt
from vibe_racer.guard.credentials import MANAGED
from vibe_racer.home import private_folder
from vibe_racer.processes.environment import trusted
from vibe_racer.sandbox import rules, start_script, tools
from vibe_racer.sandbox.commands import Command
from vibe_racer.sandbox.policy import SandboxPolicy, shortest

_KERNEL = Path("/proc/sys")
_INSTALL = """Install what it needs:
  sudo apt-get install bubblewrap socat   (or: sudo dnf install bubblewrap socat)"""
_APPARMOR = """AppArmor keeps bubblewrap from making a user namespace, as on Ubuntu 24.04 and later.
To allow it, put this line in /etc/apparmor.d/bwrap and run `sudo systemctl reload apparmor`:
  abi <abi/4.0>, profile bwrap /usr/bin/bwrap flags=(unconfined) { userns, }"""
_IN_A_CONTAINER = (
    "bubblewrap is installed, but cannot make its namespaces. In a container, allow them: for Docker, "
    "`--security-opt seccomp=unconfined --security-opt systempaths=unconfined`."
)
_WRAPS_CHECKS = "That would run another program with each check, whose result could then not be trusted."
_REFUSED_VARIABLES = {
    "CLAUDE_ENV_FILE": "That replaces the script which makes sure that each command is confined.",
    "CLAUDE_CODE_SHELL_PREFIX": _WRAPS_CHECKS,
    "BASH_ENV": _WRAPS_CHECKS,
}
"""In managed settings, which outrank ours."""
_OFF = "To run shell commands unconfined instead, set `sandbox.enabled: false` in .vibe-racer.yml."


def _kernel_setting(name: str) -> str | None:
    path = _KERNEL / name.replace(".", "/")
    return path.read_text().strip() if os.access(path, os.R_OK) else None


def _namespace_remedy() -> str:
    if _kernel_setting("kernel.apparmor_restrict_unprivileged_userns") == "1":
        return _APPARMOR
    for name, value in (("kernel.unprivileged_userns_clone", 1), ("user.max_user_namespaces", 15000)):
        if _kernel_setting(name) == "0":
            return f"User namespaces are switched off. To allow them: sudo sysctl -w {name}={value}"
    return _IN_A_CONTAINER


def _remedies(said: str) -> Iterator[str]:
    managed = {path: path.read_text(errors="replace") for path in managed_files()}
    if "version" in said and "organization" in said:
        yield (
            "vibe-racer runs the `claude` that comes with it, so `claude update` does not help. "
            "Upgrade vibe-racer, or ask your administrator to allow this version."
        )
    elif start_script.NOT_CONFINED in said:
        yield (
            f"Your organization's managed settings ({', '.join(map(str, managed)) or MANAGED}) switch the "
            "sandbox off or loosen it. Ask your administrator about their `sandbox` key."
        )
    elif re.search(r"namespace|uid map|RTM_NEW|bwrap:.*(?:not permitted|denied)", said):
        yield _namespace_remedy()
    else:
        for path, text in managed.items():
            if (key := "allowManagedReadPathsOnly") in text:
                yield f"{path} sets `{key}`, which is the likely cause. Ask your administrator about it."


def explain(said: str) -> str:
    """What the binary said, the remedy for that cause, and the way to do without the sandbox."""
    return "\n".join([said, *_remedies(said), _OFF])


def _try(search_path: str) -> None:
    """Run one command under a policy of the usual shape."""
    with (
        tempfile.TemporaryDirectory(prefix="vibe-racer-", dir="/tmp") as name,
        tempfile.TemporaryDirectory(dir=private_folder("confined")) as private,
    ):
        shared = Path(name).resolve()
        scratch = shared / "scratch"
        scratch.mkdir()
        all_closed = rules.closed_by_default()
        found = tools.on_path(search_path, all_closed, ())
        closed, opened = shortest(all_closed, [shared, *found.places])
        policy = SandboxPolicy(closed=tuple(closed), opened=tuple(opened), writable=(scratch,))
        variables = trusted(surroundings.inherited() | {"PATH": search_path})
        launch = Launch(variables, "", None, {}, scratch, Path(private), shared, os.urandom(8).hex())
        decoy = shared / "decoy"
        write = Command(f"echo > {shlex.quote(str(decoy))}", confined=True)
        launch = surroundings.under(policy, launch, Restrictions(), is_session=False)
        confined.run(launch, scratch, [write], 20, lambda: False)
        if decoy.exists():
            raise confined.DidNotStart(start_script.NOT_CONFINED)


def require_sandbox(search_path: str, *, afresh: bool = False) -> None:
    """A broken sandbox fails every command yet reports success, so try it before anything is spent."""
    failed = "The sandbox does not work on this machine, so nothing was spent."
    needed = ("bwrap", "socat") if sys.platform == "linux" else ()
    programs = {name: shutil.which(name, path=trusted({"PATH": search_path})["PATH"]) for name in needed}
    if missing := [name for name, path in programs.items() if not path]:
        raise Halt(f"{failed} Not installed: {', '.join(missing)}.\n{_INSTALL}\n{_OFF}")
    for name in managed_variables():
        if harm := _REFUSED_VARIABLES.get(name):
            cause = f"The managed settings in {MANAGED} set `{name}`. {harm}"
            raise Halt(f"{failed} {cause} Ask your administrator about it.\n{_OFF}")
    inputs = [binary.path(), *map(Path, filter(None, programs.values())), *managed_files()]
    fingerprint = [round(psutil.boot_time(), -1), *(f"{path} {path.stat().st_mtime_ns}" for path in inputs)]
    record = private_folder("confined") / "probe.json"
    if not afresh and files.read_record(record).get("worked") == fingerprint:
        return
    try:
        _try(search_path)
    except confined.DidNotStart as cause:
        record.unlink(missing_ok=True)
        raise Halt(f"{failed} {explain(str(cause))}") from None
    files.write_record(record, worked=fingerprint)
