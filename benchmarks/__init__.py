"""Measurements through the installed command, on a scripted model."""
