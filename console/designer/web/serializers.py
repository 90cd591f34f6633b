"""The shapes of the designs' REST calls. A design itself is checked by `documents`."""

from typing import Any

from rest_framework import serializers

from console.common.rest.serializers import ProblemSerializer, Shape, StrictShape, rows, texts
from console.data.tables.directory import NAME_PATTERN
from console.designer.examples import NAMES
from console.designer.model.design import MAX_ATTRIBUTES
from storeengine.items.types import Document


def _design(*, required: bool = True) -> serializers.JSONField:
    return serializers.JSONField(
        required=required, help_text="A design, as docs/guides/designer.md describes it."
    )


def _name(help_text: str, **options: Any) -> serializers.CharField:
    return serializers.CharField(allow_blank=True, trim_whitespace=False, help_text=help_text, **options)


class DesignHeadSerializer(Shape):
    id = serializers.IntegerField()
    name = serializers.CharField()
    revision = serializers.IntegerField(help_text="Rises with every change.")
    updated_at = serializers.DateTimeField()


class DesignRowSerializer(DesignHeadSerializer):
    description = serializers.CharField()
    tables = texts("Their names.")
    patterns = serializers.IntegerField()
    monthly_usd = serializers.FloatField()


class SavedDesignSerializer(DesignHeadSerializer):
    design = _design()


class StaleDesignSerializer(ProblemSerializer):
    current = SavedDesignSerializer()


class NewDesignSerializer(StrictShape):
    design = _design(required=False)
    example = serializers.ChoiceField(NAMES, required=False)
    table = serializers.RegexField(f"^{NAME_PATTERN}$", required=False, help_text="A live table's name.")

    def validate(self, attrs: Document) -> Document:
        if len(attrs) != 1:
            raise serializers.ValidationError({"detail": "Give exactly one of design, example and table."})
        return attrs


class DraftDesignSerializer(StrictShape):
    design = _design()


class DesignChangeSerializer(DraftDesignSerializer):
    revision = serializers.IntegerField(help_text="The revision that this change was made from.")


class KeyLookupSerializer(DraftDesignSerializer):
    pattern = serializers.IntegerField(min_value=0, help_text="Its place in the design, from 0.")
    entity = _name("What the pattern finds.")
    by = serializers.ListField(
        child=_name("An attribute."),
        default=list,
        max_length=MAX_ATTRIBUTES,
        help_text="What the caller knows.",
    )
    order = _name("The attribute to sort by.", default="")


class KeyChoiceSerializer(Shape):
    words = serializers.CharField(help_text="What the edits do.")
    edits = rows("Each is a `value` to set at a `path`.")


class DesignExampleSerializer(Shape):
    name = serializers.CharField()
    title = serializers.CharField()
    description = serializers.CharField()


class DesignExamplesSerializer(Shape):
    results = DesignExampleSerializer(many=True)


class DesignAnalysisSerializer(Shape):
    problems = rows("Each has a `path` into the design, a `message` and a `severity`.")
    tables = rows("For each table, its `entities` with their sizes, and `views` of its samples by partition.")
    patterns = rows("For each pattern, its `request`, its `result` on the samples or `error`, and its units.")
    advice = rows("Each has a `kind`, `title`, `reason`, `price`, and a `fix` of `edits` or null.")
    estimate = serializers.DictField()


class DesignComparisonSerializer(Shape):
    left = serializers.DictField(
        help_text="Its `id`, `name`, `monthly_usd`, `estimate` and count of `advice`."
    )
    right = serializers.DictField()
    differences = rows("Each has a `subject`, a `field`, and the text on the `left` and the `right`.")
    patterns = rows("Units and price on the `left` and the `right`, by the pattern's `name`.")


class DeployPreviewSerializer(Shape):
    plan = serializers.CharField(help_text="Stands for this plan. Send it with the deploy.")
    tables = rows(
        "Each has a `name`, an `action` (create, keep, incomplete, update or replace), `changes`, `notes`, "
        "`obstacles`, and counts of `samples`, `new_samples`, `deleted_samples` and `different_keys`."
    )
    warnings = texts("The samples that are left out, and why.")


class DeployRefusalSerializer(ProblemSerializer):
    plan = serializers.CharField(required=False, help_text="As in the preview, if it did not begin.")
    tables = rows("Likewise.", required=False)
    done = texts("What was done, if it stopped after it began.", required=False)
    stopped_at = serializers.CharField(required=False)


class DeployConsentSerializer(StrictShape):
    update = serializers.BooleanField(  # type: ignore[assignment]
        default=False, help_text="Change tables that differ from the design, and add missing index keys."
    )
    plan = serializers.CharField(required=False, help_text="From the preview. Refuse if the plan is another.")
    replace = texts("Tables to delete, with their items, and create again.", required=False)
    overwrite = serializers.BooleanField(
        default=False, help_text="Write every sample, in place of any item with its key."
    )
    reload = serializers.BooleanField(default=False, help_text="Load samples that were deleted again.")
    rekey = serializers.BooleanField(
        default=False, help_text="Rewrite index keys that differ from what the templates give."
    )
    revision = serializers.IntegerField(
        required=False, help_text="Refuse if the design is at another revision."
    )


class DeployedSerializer(Shape):
    tables = texts("Their names.")
    done = texts("What was done, in order.")
    loaded = serializers.IntegerField(help_text="Samples that were written.")
    skipped = serializers.IntegerField(help_text="Samples whose key was taken.")
    deleted = serializers.IntegerField(help_text="Samples that were deleted from their table, and stay so.")
    warnings = texts("The samples that were left out, and the items that indexes leave out.")
