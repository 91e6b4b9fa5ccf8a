"""One file for each command, and all of the printing."""
