# Each process is configured by its environment alone; docs/reference/settings.md lists the variables.
web: python -m console.processes.web
api: python -m uvicorn --host "${RINGSIDE_HOST:-127.0.0.1}" --port "${RINGSIDE_API_PORT:-8000}" --loop uvloop --http console.processes.api_http:Protocol --ws none --lifespan on --no-access-log --no-proxy-headers --no-server-header --timeout-keep-alive 75 --timeout-graceful-shutdown 3 console.processes.api:application
engine: python -m console engine
worker: python -m celery -A console.processes.worker --quiet worker --without-gossip --without-mingle --without-heartbeat
