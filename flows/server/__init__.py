"""The local Prefect server, the worker of this machine, and the services that start them."""
