"""What a project runs, read from its files. Nothing here runs a command."""
