# mypy: ignore-errors
# ruff: noqa: PTH110, PTH118, PTH120, UP036
# This runs in the project's own Python, which may be much older than ours.
"""Attaches vibe-racer's reporters to pytest and unittest, if this Python process ever imports them.

Every Python that a check starts runs this file, whatever its version, so it does very little.
"""

import os
import sys


def _run_hidden_sitecustomize():
    """Python imports one module of this name, and ours stands in front of the project's or the system's."""
    from importlib.machinery import PathFinder

    here = os.path.dirname(__file__)
    others = [folder for folder in sys.path if not _holds_reporters(folder)]
    spec = PathFinder.find_spec("sitecustomize", others)
    if spec and spec.origin and os.path.dirname(spec.origin) != here:
        from importlib.util import module_from_spec

        module = sys.modules["sitecustomize"] = module_from_spec(spec)
        spec.loader.exec_module(module)


def _holds_reporters(folder):
    return os.path.exists(os.path.join(folder, "vibe_racer_record.py"))


def _load(name):
    """By its path, because the program may have changed `sys.path` by now."""
    from importlib.util import module_from_spec, spec_from_file_location

    if name not in sys.modules:
        spec = spec_from_file_location(name, os.path.join(os.path.dirname(__file__), name + ".py"))
        sys.modules[name] = module_from_spec(spec)
        spec.loader.exec_module(sys.modules[name])
    return sys.modules[name]


class _Finder:
    """Calls a reporter's `attach` once its runner has been imported."""

    def __init__(self):
        self.waiting = {"_pytest.config": "vibe_racer_pytest", "unittest.runner": "vibe_racer_unittest"}

    def find_spec(self, name, path=None, target=None):
        reporter = self.waiting.pop(name, None)
        if reporter is None:
            return None
        from importlib.machinery import PathFinder, SourceFileLoader

        spec = PathFinder.find_spec(name, path)
        if spec is None or not isinstance(spec.loader, SourceFileLoader):
            return None
        execute = spec.loader.exec_module

        def execute_and_attach(module):
            execute(module)
            _load("vibe_racer_record")
            _load(reporter).attach(module)

        spec.loader.exec_module = execute_and_attach
        return spec


if sys.version_info >= (3, 6):
    if os.environ.get("VIBE_RACER_RESULTS"):
        sys.meta_path.insert(0, _Finder())
    _run_hidden_sitecustomize()
