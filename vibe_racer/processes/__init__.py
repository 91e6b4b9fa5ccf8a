"""Child processes: bounded in time and output, and never left behind."""
