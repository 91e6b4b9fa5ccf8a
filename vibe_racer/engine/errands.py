"""What the operator can ask for at any stage, and is done between steps: a revision, a sync, a landing."""

from dataclasses import dataclass

from vibe_racer import bugs
from vibe_racer.circuits.steps import GATE, QaStep, ReviewStep
from vibe_racer.engine import landing, revision
from vibe_racer.engine.commit import Committer
from vibe_racer.engine.delivery import Courier
from vibe_racer.errors import Problem, Stopped
from vibe_racer.git import commits, merging
from vibe_racer.git.merging import BaseMoved
from vibe_racer.laps import gate, sync
from vibe_racer.laps.context import Context
from vibe_racer.laps.outcomes import Advance, Outcome
from vibe_racer.tasks import delivering, landings, readiness, revising, status
from vibe_racer.workspace import syncing

_LANDING_TRIES = 3


@dataclass
class Errands:
    """For one drive. What is asked for is in the state, so the next drive takes up what a kill cut short."""

    context: Context
    committer: Committer
    courier: Courier
    last_stage: str
    """A drive that begins at a review may have a paid answer there, so it merges nothing unasked."""
    _landing_tries: int = 0
    _is_set_to_land: bool = False
    """The sync and the checks before a landing have been asked for."""
    _unsaved: str | None = None
    """The name of the commit that the state is owed, if the task should rest now."""

    def next_outcome(self) -> Outcome | None:
        """Do all that is due where the task is. None once its own step can go on."""
        task = self.context.task
        if task.state.stage == "dropped":
            return None
        revision.take_notes(self.context, self.committer)
        has_just_arrived = task.state.stage != self.last_stage
        self.last_stage = task.state.stage
        while True:
            wishes = task.state.delivery
            step = task.step
            if wishes.sync and task.state.stage == "done":
                return Advance(to=GATE.name)
            if wishes.sync:
                self._sync(wishes.sync)
            elif has_just_arrived and self._is_before_review():
                has_just_arrived = False
                self._sync_if_clean()
            elif wishes.unchecked_merge and step is not None:
                if outcome := self._check_merge():
                    return outcome
            elif wishes.landing and readiness.is_finished(task):
                self._land()
            else:
                return None

    def rest(self) -> None:
        """The task can go no further. A landing is not kept waiting for a person."""
        task = self.context.task
        if task.state.delivery.landing:
            task.apply(delivering.landing_withdrawn)
            task.note(f"it did not land, and waits at {task.state.stage}")
            self._unsaved = "set aside"
        if self._unsaved:
            self.committer.conclude({}, self._unsaved)

    def _save(self, name: str) -> None:
        """A task that is over has no later step, whose commit would take the state along after a kill."""
        is_last = self.context.task.is_over
        self.committer.conclude({}, name if is_last else None)
        self._unsaved = None if is_last else name

    def _give_up(self, what: str, why: str) -> None:
        task = self.context.task
        task.apply(delivering.delivery_refused, f"{what} {why}")
        task.note(f"{what} {why}")
        self._save("set aside")

    def _is_before_review(self) -> bool:
        task = self.context.task
        return isinstance(task.step, QaStep | ReviewStep) and revising.builder(task) is not None

    def _merge(self, incoming: syncing.Incoming) -> None:
        context = self.context
        task = context.task
        context.log.announce("info", f"Merging {incoming.name}")
        tree = incoming.merge.tree
        if incoming.merge.conflicts:
            tree = sync.resolve(context, incoming)
            self.courier.require_no_secrets(incoming.merge.tree, tree)
        # Saved first: a kill must not leave the merge made, and the need to check it unknown.
        task.apply(delivering.merge_begun)
        self._save("sync")
        syncing.complete(context.worktree, incoming, tree)
        syncing.note_new_start(task)
        task.note(f"merged {incoming.name}")

    def _sync(self, source: str) -> None:
        task = self.context.task
        try:
            commits.require_settled(self.context.worktree.repo, task.branch)
            self.committer.commit_code()
            if syncing.lacks(task, source):
                self._merge(syncing.incoming(self.context.worktree, source))
        except Stopped:
            raise
        except Exception as error:
            by_hand = f"To merge by hand: vibe-racer shell {task.number}"
            self._give_up("Nothing was merged.", f"{bugs.describe(error)}\n{by_hand}")
            return
        syncing.note_new_start(task)
        task.apply(delivering.synced)
        if readiness.is_finished(task) and not task.state.delivery.unchecked_merge:
            gate.preview(self.context)
        self._save("sync")

    def _sync_if_clean(self) -> None:
        """So that the review is of the code that will land. A conflict waits until the operator asks."""
        context = self.context
        task = context.task
        try:
            if not (syncing.lacks(task, syncing.BASE) and merging.is_possible()):
                return
            self.committer.commit_code()
            incoming = syncing.incoming(context.worktree, syncing.BASE)
            if incoming.merge.conflicts:
                raise Problem(f"It would conflict in {', '.join(incoming.merge.conflicts[:10])}.")
            self._merge(incoming)
            self._save("sync")
        except Problem as problem:
            context.log.say("info", f"The base is not merged in before the review. {problem}")

    def _check_merge(self) -> Outcome | None:
        context = self.context
        task = context.task
        step = task.step
        assert step is not None
        # Work that is under way has its own checks to come. Nothing is spent on failures that were accepted.
        if step.changes_code or revising.builder(task) is None or task.state.review.was_accepted:
            task.apply(delivering.merge_checked)
            return None
        if outcome := sync.check(context, step):
            return outcome
        if readiness.is_finished(task):
            gate.preview(context)
        self._save("sync")
        return None

    def _land(self) -> None:
        task = self.context.task
        earlier = None if task.state.delivery.with_plans else landings.of_all_work(task)
        if earlier is None and not self._is_set_to_land:
            self._is_set_to_land = True
            task.apply(delivering.sync_requested, syncing.BASE)
            return
        try:
            commit = earlier.commit if earlier else landing.land(task, self.courier)
        except Stopped:
            raise
        except Exception as error:
            self._landing_tries += 1
            self._is_set_to_land = False
            if not isinstance(error, BaseMoved) or self._landing_tries == _LANDING_TRIES:
                self._give_up("It did not land.", bugs.describe(error))
            return
        task.apply(delivering.landed, commit)
        task.note(status.landed_in_words(task))
        self._save("landed")
