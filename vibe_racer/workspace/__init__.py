"""The checkouts in which a task is worked on: its worktree, and a clean checkout for checks and reviews."""
