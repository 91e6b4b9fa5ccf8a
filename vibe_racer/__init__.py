"""Takes a coding task from a one-line objective to a git branch whose tests prove the change."""

__version__ = "1.2.0"
