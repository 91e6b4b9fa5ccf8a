"""Takes a coding task from a one-line objective to a reviewed git branch."""

__version__ = "1.0.0"
