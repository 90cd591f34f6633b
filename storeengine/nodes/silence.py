"""Makes both ends of a connection to PostgreSQL notice that the other has vanished.

When packets are dropped nobody is told, and TCP waits for a quarter of an hour, or for two hours if the
connection is idle. Meanwhile the client would hear no notification, and the server would keep the client's
locks. Only the kernels take part, so a busy peer is not mistaken for a lost one. Unix sockets ignore this.
"""

SILENCE_S = 5

_IDLE_S, _INTERVAL_S = 2, 1
_PROBES = (SILENCE_S - _IDLE_S) // _INTERVAL_S

CLIENT_PARAMETERS = {
    "keepalives_idle": _IDLE_S,
    "keepalives_interval": _INTERVAL_S,
    "keepalives_count": _PROBES,
    "tcp_user_timeout": SILENCE_S * 1000,
}

SERVER_SETTINGS = {
    "tcp_keepalives_idle": _IDLE_S,
    "tcp_keepalives_interval": _INTERVAL_S,
    "tcp_keepalives_count": _PROBES,
    "tcp_user_timeout": SILENCE_S * 1000,
}
