"""One runner for each kind of stage, and what they share. Nothing here knows of Prefect."""
