# mypy: ignore-errors
# ruff: noqa: PTH118
# This runs in the project's own Python, which may be much older than ours.
"""Reports pytest's results by test. PYTEST_DONT_REWRITE"""

import os

import vibe_racer_record

_INTERRUPTED = 2
_FINISHED = (0, 1, 5)  # all passed, some failed, none was found


def attach(config_module):
    """PYTEST_PLUGINS would break each child process that is given a PYTHONPATH of its own."""
    if not hasattr(config_module, "default_plugins"):
        return
    config_module.default_plugins = (*config_module.default_plugins, __name__)
    vibe_racer_record.drop_pytest_fallback()


def pytest_configure(config):
    if hasattr(config, "workerinput") or config.option.collectonly or config.option.help:
        return
    record = vibe_racer_record.claim()
    if record:
        config.pluginmanager.register(Reporter(config, record))


class Reporter:
    def __init__(self, config, record):
        self.record = record
        self.root = str(getattr(config, "rootpath", None) or config.rootdir)
        self.finished = False
        self.has_collection_error = False
        # One old failure must not hide the results of all other tests.
        self.stops_at_collection = not config.option.continue_on_collection_errors
        self.config = config

    def pytest_sessionstart(self):
        self.config.option.continue_on_collection_errors = True
        self.config.option.maxfail = 0

    def pytest_collectreport(self, report):
        if report.failed:
            self.has_collection_error = True
            self._add(report, "error")
        elif report.skipped:
            self._add(report, "skipped")

    def pytest_runtest_logreport(self, report):
        if report.failed:
            crash = getattr(report.longrepr, "reprcrash", None)
            self._add(report, vibe_racer_record.failure(getattr(crash, "message", "")))
        elif report.skipped or hasattr(report, "wasxfail"):
            self._add(report, "skipped")
        elif report.passed and report.when == "call":
            self._add(report, "passed")

    def pytest_sessionfinish(self, session, exitstatus):
        was_cut_short = session.shouldfail or session.shouldstop
        self.finished = exitstatus in _FINISHED and not was_cut_short
        is_distributed = self.config.pluginmanager.hasplugin("dsession")
        if self.has_collection_error and self.stops_at_collection and exitstatus == 1 and not is_distributed:
            session.exitstatus = _INTERRUPTED  # as it would have been without us

    def pytest_unconfigure(self):
        self.record.close(self.finished)

    def _add(self, report, status):
        file, _, name = report.nodeid.partition("::")
        self.record.add(os.path.join(self.root, file), [name], status)
