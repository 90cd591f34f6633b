"""The SESSION_ENGINE."""

from django.contrib.sessions.backends import db


class SessionStore(db.SessionStore):
    def __init__(self, session_key: str | None = None) -> None:
        # A quoted cookie can hold U+0000, which PostgreSQL refuses even to look up.
        super().__init__(None if session_key and "\0" in session_key else session_key)
