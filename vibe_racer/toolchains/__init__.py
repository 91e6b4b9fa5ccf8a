"""What a project is built with: its commands, its registries and the environment that they need."""
