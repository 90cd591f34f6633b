"""The Connect page: client code that works as pasted, with this cluster's endpoint and the user's key."""

import json
import shlex
import shutil
import sysconfig
from collections.abc import Callable
from typing import NamedTuple

from django.conf import settings
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.template.loader import render_to_string
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_safe

from console.access.accounts.models import AccessKey
from console.cluster.catalog import region_list
from console.cluster.models import Node
from console.common.roles import Role, requires
from storeengine import regions


class _Client(NamedTuple):
    label: str
    quote: Callable[[str], str]
    install: str
    run: str


_CLIENTS = {
    "cli": _Client("AWS CLI", shlex.quote, "", ""),
    "python": _Client("Python (boto3)", repr, "pip install boto3", "python hello.py"),
    "javascript": _Client(
        "JavaScript (SDK v3)",
        json.dumps,
        "npm install @aws-sdk/client-dynamodb @aws-sdk/lib-dynamodb",
        "node hello.mjs",
    ),
}


@require_safe
@never_cache
@requires(Role.OPERATOR)
def connect(request: HttpRequest) -> HttpResponse:
    chosen = request.GET.get("client", "")
    chosen = chosen if chosen in _CLIENTS else "cli"
    own = AccessKey.objects.filter(user__username=request.user.get_username())
    key = own.filter(enabled=True, read_only=False, tables__isnull=True).first()
    context = {
        "clients": _CLIENTS,
        "chosen": chosen,
        "client": _CLIENTS[chosen],
        "key": key,
        "snippet": _snippet(chosen, key) if key else "",
        "endpoint": settings.RINGSIDE_API_URL,
        "region": region_list.name_of(regions.current()),
        "any_key": settings.RINGSIDE_ANY_KEY,
        "env_command": _env_command(),
        "zones": Node.objects.order_by("zone").values_list("zone", flat=True).distinct(),
    }
    return render(request, "connect/page.html", context)


def _env_command() -> str:
    if settings.RINGSIDE_DATA is None:
        return ""
    # After `make run` the command is in a virtual environment, not on the PATH.
    program = shutil.which("ringside", path=sysconfig.get_path("scripts")) or "ringside"
    return shlex.join([program, "env", "--data", str(settings.RINGSIDE_DATA)])


def _snippet(client: str, key: AccessKey) -> str:
    values = {
        "endpoint": settings.RINGSIDE_API_URL,
        "region": region_list.name_of(regions.current()),
        "access_key_id": key.access_key_id,
        "secret": key.secret,
    }
    literals = {name: _CLIENTS[client].quote(value) for name, value in values.items()}
    # Rendering marks the text as safe HTML, which code is not; strip() gives a plain string.
    return render_to_string(f"connect/{client}.txt", literals).strip() + "\n"
