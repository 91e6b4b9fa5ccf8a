"""The page's process. Its standard input is a socket that listens on loopback."""

import gc
import os
import select
import socket
from pathlib import Path


def main() -> None:
    listener = socket.socket(fileno=os.dup(0))
    with Path(os.devnull).open() as nothing:
        os.dup2(nothing.fileno(), 0)  # no command that we run may inherit the socket
    # Every drive starts this process, and many people never open the page. Until one does, it costs nothing.
    select.select([listener], [], [])
    import uvicorn

    from vibe_racer.web.app import build

    gc.freeze()  # or each full collection would look through the imported modules, in some request's time
    config = uvicorn.Config(
        build(),
        access_log=False,  # it would hold the secret
        log_level="warning",
        lifespan="off",
        ws="none",
        proxy_headers=False,
        server_header=False,
        timeout_graceful_shutdown=2,
    )
    uvicorn.Server(config).run([listener])


if __name__ == "__main__":
    main()
