"""The Prefect side: the flows, claiming their runs, and the local server with its worker."""
