"""What a command may read, write and reach, and running one under that policy."""
