"""The REST endpoints for designs."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import ClassVar

import msgspec
from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from console.common.rest.base import Endpoint, route
from console.common.rest.forwarding import example
from console.common.roles import Role, audited, requires
from console.designer import examples
from console.designer.analysis import analyze
from console.designer.comparison import compare
from console.designer.costs.price_list import current_prices
from console.designer.designs import storage
from console.designer.designs.models import SavedDesign
from console.designer.live_tables import deploy
from console.designer.live_tables.deploy_plans import DeployPlan
from console.designer.model.design import MAX_NAME_CHARACTERS, Design
from console.designer.model.documents import from_document, to_document
from console.designer.model.key_choices import Lookup, choose_keys
from console.designer.pricing.estimates import monthly_usd
from console.designer.web import serializers
from storeengine.items.types import Document

_OTHER = OpenApiParameter("other", int, "path", description="The id of the design on the right.")
_DESIGN = {"name": "Notes", "tables": [{"name": "notes", "partition_key": {"name": "id"}}]}
_COPY_SUFFIX = " (copy)"


@route("designs")
@requires(Role.VIEWER, change=Role.OPERATOR, analyze=Role.VIEWER, keys=Role.VIEWER, run_deploy=Role.ADMIN)
@audited("design", SavedDesign, run_deploy="deploy")
class DesignsEndpoint(Endpoint):
    in_sandboxes = True
    serializer_class = serializers.SavedDesignSerializer
    path_parameters = [OpenApiParameter("design_id", int, "path", description="The design's id.")]
    lookup_field = "design_id"
    lookup_value_regex = storage.ID_PATTERN
    design_of_table: ClassVar[Callable[[str], Design]]
    """Set where features are wired together, as it needs the table's traffic."""

    def handle_exception(self, exc: Exception) -> Response:
        if isinstance(exc, storage.StaleRevisionError):
            body = {"detail": str(exc), "code": "stale_revision", "current": _whole(exc.current)}
            return Response(body, status=409)
        return super().handle_exception(exc)

    @extend_schema(summary="List the designs", responses=serializers.DesignRowSerializer(many=True))
    def list(self, request: Request) -> Response:
        return self.paged(SavedDesign.objects.all(), _rows)

    @extend_schema(
        summary="Create a design",
        request=serializers.NewDesignSerializer,
        examples=example({"example": "shop"}),
    )
    def create(self, request: Request) -> Response:
        """From a design's JSON, from an example, or from a live table and its last hour of traffic."""
        given = self.validated(serializers.NewDesignSerializer, self.body)
        if "example" in given:
            design = examples.example(given["example"])
        elif "table" in given:
            design = DesignsEndpoint.design_of_table(given["table"])
        else:
            design = from_document(given["design"])
        return Response(_whole(storage.save(design)), status=201)

    @extend_schema(summary="Read a design")
    def retrieve(self, request: Request, design_id: str) -> Response:
        return Response(_whole(storage.load(design_id)))

    @extend_schema(
        summary="Save a design",
        request=serializers.DesignChangeSerializer,
        responses={200: serializers.SavedDesignSerializer, 409: serializers.StaleDesignSerializer},
        examples=example({"design": _DESIGN, "revision": 1}),
    )
    def update(self, request: Request, design_id: str) -> Response:
        """It need not be finished. If somebody else has saved since `revision`, nothing is saved."""
        given = self.validated(serializers.DesignChangeSerializer, self.body)
        return Response(_whole(storage.update(design_id, from_document(given["design"]), given["revision"])))

    @extend_schema(summary="Delete a design")
    def destroy(self, request: Request, design_id: str) -> Response:
        """Tables that were deployed from it stay."""
        storage.delete(design_id)
        return Response(status=204)

    @extend_schema(summary="Copy a design", responses={201: serializers.SavedDesignSerializer})
    @action(methods=["post"], detail=True)
    def copy(self, request: Request, design_id: str) -> Response:
        saved = storage.load(design_id)
        name = saved.name[: MAX_NAME_CHARACTERS - len(_COPY_SUFFIX)] + _COPY_SUFFIX
        return Response(_whole(storage.save(replace(saved.design, name=name))), status=201)

    @extend_schema(summary="List the example designs", responses=serializers.DesignExamplesSerializer)
    @action(detail=False, url_path="examples")
    def list_examples(self, request: Request) -> Response:
        designs = {name: examples.example(name) for name in examples.NAMES}
        rows = [
            {"name": name, "title": each.name, "description": each.description}
            for name, each in designs.items()
        ]
        return Response({"results": rows})

    @extend_schema(
        summary="Analyze a design",
        request=serializers.DraftDesignSerializer,
        responses=serializers.DesignAnalysisSerializer,
        examples=example({"design": _DESIGN}),
    )
    @action(methods=["post"], detail=False)
    def analyze(self, request: Request) -> Response:
        """Its problems, samples by partition, patterns, advice and estimate. Nothing is saved."""
        given = self.validated(serializers.DraftDesignSerializer, self.body)
        return Response(analyze(from_document(given["design"]), current_prices()))

    @extend_schema(
        summary="Choose keys for a pattern",
        request=serializers.KeyLookupSerializer,
        responses=serializers.KeyChoiceSerializer,
        examples=example({"design": _DESIGN | {"patterns": [{}]}, "pattern": 0, "entity": "", "by": ["id"]}),
    )
    @action(methods=["post"], detail=False)
    def keys(self, request: Request) -> Response:
        """The edits that make it a Query for one entity's items alone, in order. Nothing is saved."""
        given = self.validated(serializers.KeyLookupSerializer, self.body)
        lookup = Lookup(given["entity"], given["by"], given["order"])
        choice = choose_keys(from_document(given["design"]), given["pattern"], lookup)
        return Response(msgspec.to_builtins(choice))

    @extend_schema(
        summary="Compare two designs", parameters=[_OTHER], responses=serializers.DesignComparisonSerializer
    )
    @action(detail=True, url_path=f"compare/(?P<other>{storage.ID_PATTERN})")
    def compare(self, request: Request, design_id: str, other: str) -> Response:
        left, right = storage.load(design_id), storage.load(other)
        reply = compare(left.design, right.design, current_prices())
        return Response(reply | {"left": _head(left) | reply["left"], "right": _head(right) | reply["right"]})

    @extend_schema(summary="Preview a deploy", responses=serializers.DeployPreviewSerializer)
    @action(detail=True, url_path="deploy", url_name="deploy")
    def preview_deploy(self, request: Request, design_id: str) -> Response:
        """How each table differs from the live one of its name."""
        return Response(DeployPlan.of(storage.load(design_id).design).describe())

    @extend_schema(
        summary="Deploy a design",
        request=serializers.DeployConsentSerializer,
        responses={200: serializers.DeployedSerializer, 409: serializers.DeployRefusalSerializer},
        examples=example({"update": False}),
    )
    @preview_deploy.mapping.post
    def run_deploy(self, request: Request, design_id: str) -> Response:
        """Answers once tables and indexes are ACTIVE and the samples are loaded.

        Without a body it creates what is missing and adds the samples that a table has not had. If a table
        differs from the design, it does nothing unless the body asks to update or replace that table.
        """
        given = self.validated(serializers.DeployConsentSerializer, self.body)
        saved = storage.load(design_id)
        if given.pop("revision", saved.revision) != saved.revision:
            raise storage.StaleRevisionError(saved)
        return Response(deploy.deploy(saved.design, deploy.Consent(**given)))


def _head(saved: storage.Saved) -> Document:
    return dict(serializers.DesignHeadSerializer(saved).data)


def _whole(saved: storage.Saved) -> Document:
    return {**_head(saved), "design": to_document(saved.design)}


def _rows(rows: Sequence[SavedDesign]) -> list[Document]:
    prices = current_prices()
    return [
        {
            **_head(saved),
            "description": saved.design.description,
            "tables": [table.name for table in saved.design.tables],
            "patterns": len(saved.design.patterns),
            "monthly_usd": monthly_usd(saved.design, prices),
        }
        for saved in map(storage.read, rows)
    ]
