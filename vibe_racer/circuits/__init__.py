"""Pipelines as data, and the pure rules for moving through them."""
