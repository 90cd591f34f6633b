"""Pages and the REST API over HTTP, and the live feed over a websocket. Django must be set up."""

from channels.routing import ProtocolTypeRouter, URLRouter
from channels.security.websocket import WebsocketDenier
from django.core.handlers.asgi import ASGIHandler
from django.urls import path, re_path

from console.operate.live.consumers import ClusterConsumer

_sockets = [path("ws/cluster/", ClusterConsumer.as_asgi()), re_path("", WebsocketDenier.as_asgi())]
application = ProtocolTypeRouter({"http": ASGIHandler(), "websocket": URLRouter(_sockets)})
