"""What other people's scripts depend on, one line each. `make surface` writes it to surface.txt."""

import argparse
import inspect
import os
import re
from contextlib import suppress
from importlib import import_module
from pathlib import Path
from unittest import mock

import django

from console.cluster.fault_kinds import KINDS

LISTING = Path(__file__).with_name("surface.txt")
_ROOT = Path(__file__).parents[2]


def _in_source(pattern, *packages):
    files = [file for package in packages for file in (_ROOT / package).rglob("*.py")]
    return {found for file in files for found in re.findall(pattern, file.read_text())}


def pages():
    from django.contrib.admindocs.views import extract_views_from_urlpatterns, simplify_regex
    from django.urls import get_resolver

    routes = extract_views_from_urlpatterns(get_resolver().url_patterns)
    paths = {simplify_regex(pattern) for _, pattern, *_ in routes}
    return {path for path in paths if not path.startswith("/api/")}


def websockets():
    return _in_source(r'path\("(ws/[^"]*)"', "console")


def rest():
    """Each call with its parameters, and the members of what it takes and gives."""
    from drf_spectacular.generators import SchemaGenerator

    schema = SchemaGenerator().get_schema(public=True)

    def members(shape):
        if "$ref" in shape:
            return members(schema["components"]["schemas"][shape["$ref"].rpartition("/")[2]])
        properties = shape.get("properties", {})
        if "results" in properties and "next" in properties:
            return {f"results.{name}" for name in members(properties["results"])}
        parts = [shape["items"]] if "items" in shape else shape.get("allOf", []) + shape.get("oneOf", [])
        return set(properties).union(*map(members, parts))

    def of_body(body):
        return set().union(*(members(kind.get("schema", {})) for kind in body.get("content", {}).values()))

    for path, calls in schema["paths"].items():
        for method, call in calls.items():
            parts = {
                "query": {one["name"] for one in call.get("parameters", ()) if one["in"] == "query"},
                "takes": of_body(call.get("requestBody", {})),
            }
            name = f"{path} {method.upper()}"
            yield from (f"{name} {part}: {' '.join(sorted(names))}" for part, names in parts.items() if names)
            for status, reply in call["responses"].items():
                if status.startswith("2"):
                    yield f"{name} {status}: {' '.join(sorted(of_body(reply)))}".rstrip(": ")


def operations():
    for service, module in (("dynamodb", "operations.dispatch"), ("sqs", "wire.sqs.dispatch")):
        yield from (f"{service} {name}" for name in import_module(f"storeengine.{module}").OPERATIONS)
    companions = import_module("storeengine.wire.companions.dispatch").OPERATIONS
    yield from (name.replace(":", " ") for name in sorted(companions))


class _ParserFoundError(Exception):
    pass


def _parser_of(main):
    """A command builds its parser as it runs, so it is stopped as it begins to parse."""
    with (
        mock.patch.object(
            argparse.ArgumentParser, "parse_args", autospec=True, side_effect=_ParserFoundError
        ) as parse,
        suppress(_ParserFoundError),
    ):
        main(["--help"])
    return parse.call_args.args[0]


def _flags(name, parser, inherited=()):
    yield name
    for action in parser._actions:
        if isinstance(action, argparse._SubParsersAction):
            for word, subparser in action.choices.items():
                yield from _flags(f"{name} {word}", subparser)
        elif action.dest not in ("help", *inherited):
            words = [name, *(action.option_strings or [action.dest.upper()])]
            if action.choices:
                words.append("{" + " ".join(map(str, action.choices)) + "}")
            if action.default and action.default != argparse.SUPPRESS:
                words.append(f"= {action.default}")
            yield " ".join(words)


def commands():
    from django.core.management import BaseCommand, get_commands, load_command_class

    from console.commands import main as cli

    yield from _flags("ringside", cli._parser())
    for name, (module, _) in cli._REST_COMMANDS.items():
        yield from _flags(f"ringside {name}", _parser_of(import_module(f"console.commands.{module}").main))
    of_django = [action.dest for action in BaseCommand().create_parser("", "")._actions]
    for name, app in get_commands().items():
        if app.startswith("console."):
            parser = load_command_class(app, name).create_parser("ringside", name)
            yield from _flags(f"ringside {name}", parser, of_django)


def settings():
    return _in_source(r"""["'](RINGSIDE_[A-Z_]*[A-Z])["']""", "console", "scripts", "pytest_ringside")


def faults():
    return [f"{kind.name}: {' '.join(sorted(kind.fields))}" for kind in KINDS.values()]


def metrics():
    from console.operate.monitoring import prometheus

    # The names of the nodes' gauges are put together as it runs.
    of_nodes = {family.name for family in prometheus._nodes([])}
    return of_nodes | _in_source(r'"(ringside_[a-z_]+)"', "console/operate/monitoring")


def plugin():
    from pytest_ringside import cluster, plugin, sandbox

    parser = mock.Mock()
    plugin.pytest_addoption(parser)
    yield from (call.args[0] for call in parser.getgroup().addoption.call_args_list)
    yield from (f"fixture {name}" for name in vars(plugin) if name.startswith("ringside"))
    for kind in (cluster.Cluster, sandbox.Sandbox, sandbox.Fault):
        for name, member in inspect.getmembers(kind):
            if name.startswith("_"):
                continue
            if not callable(member):
                yield f"{kind.__name__}.{name}"
                continue
            parameters = inspect.signature(member).parameters.values()
            bare = inspect.Signature([one.replace(annotation=one.empty) for one in parameters])
            yield f"{kind.__name__}.{name}{bare}"


def listing():
    kinds = (commands, settings, pages, websockets, rest, operations, faults, metrics, plugin)
    return "\n".join(
        f"[{kind.__name__}]\n" + "".join(f"{line}\n" for line in sorted(set(kind()))) for kind in kinds
    )


if __name__ == "__main__":
    os.environ["DJANGO_SETTINGS_MODULE"] = "console.settings"
    django.setup()
    LISTING.write_text(listing())
