"""Everything that runs `gh`, and the rules for what is read from GitHub and written to it."""
