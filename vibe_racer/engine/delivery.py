"""A task's work as one commit, such as a maintainer would accept. `land` and `pr` both give that."""

from collections.abc import Sequence
from dataclasses import dataclass

from vibe_racer import secrets, yaml_files
from vibe_racer.checks import prover
from vibe_racer.checks.hooks import Hooks
from vibe_racer.git import commits, conventions, trees
from vibe_racer.git.repo import Repo
from vibe_racer.github import wording
from vibe_racer.tasks import brief, delivering, state_file, transitions
from vibe_racer.toolchains import detect
from vibe_racer.workspace.clean_checkout import CleanCheckout
from vibe_racer.workspace.worktree import Worktree


@dataclass(frozen=True)
class Courier:
    worktree: Worktree
    checkout: CleanCheckout
    hooks: Hooks

    @property
    def _start(self) -> str:
        return self.worktree.task.state.base.commit or "HEAD"

    def _code_paths(self, work: str) -> list[str]:
        project = self.worktree.task.project
        paths = trees.changed_paths(self.worktree.repo, self._start, work)
        return [path for path in paths if not project.is_in_a_task_folder(path)]

    def _with_folder(self, tree: str, work: str) -> str:
        """Its state says `done`, so that no clone takes it for a task that is still to be driven."""
        task = self.worktree.task
        repo = self.worktree.repo
        own = [path for path in trees.changed_paths(repo, tree, work) if path.startswith(f"{task.plan_dir}/")]
        file = yaml_files.Rewriter(self.worktree.committed(state_file.FILE))
        text = state_file.render(file, transitions.moved(delivering.delivery_over(task.state), "done"))
        state = {f"{task.plan_dir}/{state_file.FILE}": text.encode()}
        return trees.with_files(repo, trees.with_paths_from(repo, tree, work, own), state, modes_from=work)

    def tree(self, work: str, *, with_plans: bool = False) -> str:
        """The code of the commit `work`, beside the task folders that the base has."""
        repo = self.worktree.repo
        tree = trees.with_paths_from(repo, trees.tree_of(repo, self._start), work, self._code_paths(work))
        if with_plans:
            tree = self._with_folder(tree, work)
        self.worktree.pin("delivery", tree)
        return tree

    def message(self, work: str, subject: str | None = None, description: str | None = None) -> str:
        """In the project's own convention. The default words are those of the lap that knows the change."""
        task = self.worktree.task
        project = task.project
        checkout = Repo(project.top)
        samples = conventions.recent_messages(checkout, self._start)
        first_line = conventions.subject(
            wording.plain(subject or brief.subject(task.state)),
            samples,
            must_be_typed=detect.commit_subject(project.top) is not None,
            is_prose=prover.are_prose(project, self._code_paths(work)),
        )
        issue = None if subject else task.state.identity.issue
        parts = [
            first_line,
            conventions.body(
                wording.plain(brief.description(task.state) if description is None else description)
            ),
            f"Closes {issue}" if issue else "",
            conventions.sign_off(checkout, samples),
        ]
        return secrets.mask("\n\n".join(filter(None, parts))) + "\n"

    def require_no_secrets(self, before: str, tree: str) -> None:
        """In what `tree` adds to `before`."""
        repo = self.worktree.repo
        staged = self.checkout.stage(trees.as_commit(repo, trees.tree_of(repo, before), [], "Before"), tree)
        commits.require_no_secrets(staged, shown_in=repo.top)

    def commit(self, tree: str, parents: Sequence[str], message: str) -> str:
        """Past the secret scan and the user's hooks, and signed if theirs are. No branch has it yet."""
        worktree = self.worktree
        self.require_no_secrets(parents[-1], tree)
        if self.hooks.can_refuse:
            code = worktree.code_of(tree)
            self.checkout.move_to(code)
            parent = trees.as_commit(worktree.repo, worktree.code_of(parents[0]), [parents[0]], "The base")
            self.checkout.stage(parent, code)
            message = self.hooks.judge_commit(self.checkout, message)
        commit = commits.make(worktree.repo, tree, parents, message)
        worktree.pin("delivered", commit)
        return commit
