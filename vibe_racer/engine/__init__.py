"""The loop that moves a task, and the one function that applies an outcome. Nothing here knows of Prefect."""
