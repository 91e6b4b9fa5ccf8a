"""Driving tasks from a terminal: the display, Ctrl-C and the exit code."""

import signal
import threading

from vibe_racer.cli import common, output
from vibe_racer.operations.watcher import Watcher
from vibe_racer.tasks import discovery, status
from vibe_racer.tasks.project import Project
from vibe_racer.tasks.status import TaskStatus
from vibe_racer.tasks.task import Broken, Task
lazy from vibe_racer.cli.stream import Display


def drive(
    project: Project,
    tasks: list[Task],
    *,
    retry: bool = False,
    watch: bool = False,
    number: int | None = None,
) -> int:
    common.connect("vibe_racer.flows.driver", "vibe_racer.agent.session")
    from vibe_racer.flows import driver as flows

    display = Display(tasks, side_by_side=len(tasks) > 1 or (watch and number is None))
    printing = threading.Lock()
    failed = []
    signals: list[int] = []

    def show(task: Task | Broken, rest: TaskStatus, problem: str | None = None) -> None:
        with printing, display.aside(task.number):
            output.say()
            common.report(task, rest, problem)

    def on_rest(name: str, problem: str | None) -> None:
        for task in discovery.all_tasks(project, int(name[:4])):
            if task.name == name and not signals:
                show(task, rest := status.of(task), problem)
                if problem or rest.is_fault or rest.kind == "error":
                    failed.append(name)

    def on_news(task: Task, text: str) -> None:
        with printing, display.aside(task.number):
            output.say(f"Task {task.number}: {text}")

    driver = flows.Driver(project.root, display.hear, on_rest)

    def interrupt(code: int, _: object) -> None:
        signals.append(code)
        driver.stop()

    for code in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        if signal.getsignal(code) != signal.SIG_IGN or code != signal.SIGHUP:  # nohup
            signal.signal(code, interrupt)
    if watch:
        output.say("Watching. A task starts as soon as its ticked file is saved. Ctrl-C stops.")
    with display.shown():
        for task in tasks:
            driver.start(task, retry=retry, is_asked_for=number is not None or not watch)
        driver.wait(Watcher(project, show, number, on_news) if watch else None, forever=watch)
    flows.flush(0.3 if signals else 5)
    if signals:
        output.say("\nStopped. The work is kept, and `vibe-racer drive` goes on with it.", err=True)
        return 128 + signals[0]
    return int(bool(failed))
