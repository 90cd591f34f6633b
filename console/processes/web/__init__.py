"""The `web` process: the pages, the REST API and the websocket."""
