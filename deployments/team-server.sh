#!/bin/sh
# One Prefect server for a team, on PostgreSQL. Run it where vibe-racer is installed, with `prefect` on PATH.
# It listens on loopback: put a proxy with TLS in front, since whoever has the password can run commands
# on every machine that has a worker.
set -eu

export PREFECT_SERVER_DATABASE_CONNECTION_URL="${DATABASE_URL:?such as postgresql+asyncpg://user:password@host/prefect}"
export PREFECT_SERVER_API_AUTH_STRING="${VIBE_RACER_PREFECT_AUTH:?the team password, as name:secret}"
export PREFECT_SERVER_CORS_ALLOWED_ORIGINS="${PUBLIC_URL:?the address that browsers use}"
export PREFECT_API_AUTH_STRING="$VIBE_RACER_PREFECT_AUTH"
export PREFECT_SERVER_CSRF_PROTECTION_ENABLED=true
export PREFECT_HOME="${PREFECT_HOME:-$HOME/.vibe-racer-team}"
export PREFECT_SERVER_UI_API_URL=/api
export PREFECT_SERVER_UI_STATIC_DIRECTORY="$PREFECT_HOME/ui"
export PREFECT_SERVER_CONCURRENCY_LEASE_STORAGE=prefect.server.concurrency.lease_storage.filesystem
export PREFECT_SERVER_ANALYTICS_ENABLED=false PREFECT_SERVER_UI_SHOW_PROMOTIONAL_CONTENT=false DO_NOT_TRACK=1

exec prefect server start --host 127.0.0.1 --port "${PORT:-4200}"
