"""Pointing this process at our server. That must happen before Prefect is imported."""

import gc
import importlib
import os
import warnings

from vibe_racer.flows.server import local
from vibe_racer.flows.server.address import Address


def connect(*modules: str) -> Address:
    """Import `modules` while the server starts."""
    at = local.launch()
    environment = local.environment(at)
    os.environ.clear()
    os.environ.update(environment)
    os.chdir(local.folder())  # Prefect reads `.env` and `prefect.toml` from the current folder
    warnings.simplefilter("ignore")
    gc.disable()  # these imports make a great many objects, and none of them is garbage
    for module in modules:
        importlib.import_module(module)
    gc.freeze()
    gc.enable()
    local.wait(at)
    return at
