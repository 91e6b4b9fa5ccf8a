"""What the pipeline finds out by itself: the checks on a tree, the proof, and the commit hooks."""
