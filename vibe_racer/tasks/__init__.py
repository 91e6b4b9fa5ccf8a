"""A project and its task folders: their state, where they live, and what each waits for."""
