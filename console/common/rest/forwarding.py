"""What the endpoints that pass DynamoDB's requests on have in common."""

from drf_spectacular.utils import OpenApiExample

from console.common.rest.base import Endpoint
from console.common.rest.serializers import Shape
from storeengine.items.types import Document

KEY = {"id": {"S": "n-1"}}


def example(body: Document) -> list[OpenApiExample]:
    return [OpenApiExample("Example", body, request_only=True)]


class ForwardingEndpoint(Endpoint):
    def split_body(self, options: type[Shape]) -> tuple[Document, Document]:
        """DynamoDB's members of the body, and Ringside's own as `options` validates them."""
        # DynamoDB's members have capitals, and it ignores unknown ones: "Context" must not pass for one.
        members = {
            member: content
            for member, content in self.body.items()
            if member[:1].isupper() and member.lower() not in ("context", "zone", "as_of", "asof")
        }
        own = {member: content for member, content in self.body.items() if member not in members}
        return members, self.validated(options, own)
