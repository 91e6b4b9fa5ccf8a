"""One runner for each kind of step. Each does its work, and returns an outcome for the engine to apply."""
