from typing import Any

from rest_framework import serializers

from console.cluster.faults.bodies import validate
from console.common.rest.serializers import Shape, StrictShape
from console.common.rest.structs import AnyField, fields_of
from console.lab.shakes.model.happenings import Shot
from console.lab.shakes.model.report import Report
from console.lab.shakes.reports.reading import BRIEF, HEAD

DEFAULT_SECONDS = 120


class _Output(serializers.CharField):
    def __init__(self) -> None:
        help_text = "The end of what it printed."
        super().__init__(
            default="", allow_blank=True, trim_whitespace=False, max_length=20_000, help_text=help_text
        )

    def to_internal_value(self, data: Any) -> str:
        """A command may print anything, but PostgreSQL stores no U+0000."""
        return super().to_internal_value(data).replace("\0", "\N{REPLACEMENT CHARACTER}")


class NewShakeSerializer(StrictShape):
    name = serializers.CharField(max_length=200, help_text="Every user sees it.")
    seconds = serializers.FloatField(
        min_value=1, max_value=86_400, default=DEFAULT_SECONDS, help_text="Its budget."
    )
    jobs = serializers.IntegerField(
        min_value=1, max_value=32, default=1, help_text="How many runs may work at once."
    )
    in_place = serializers.BooleanField(
        default=False, help_text="Runs take turns in this sandbox, which the runner resets before each."
    )
    accepted = serializers.ListField(
        child=serializers.CharField(max_length=200),
        max_length=10_000,
        default=list,
        help_text="Ids of findings.",
    )
    repeat = serializers.CharField(
        max_length=20_000,
        default="",
        allow_blank=True,
        help_text="The command that repeats a run, with `{run}` for its name. Only you and admins see it.",
    )
    only = serializers.CharField(default=None, help_text="Make only the run of this name, and judge nothing.")

    def validate_only(self, name: str | None) -> Shot | None:
        if name is None:
            return None
        try:
            shot = Shot.parse(name)
            for fault in shot.faults:
                validate(fault | {"seconds": 1})
        except ValueError as error:
            raise serializers.ValidationError(str(error)) from error
        return shot


class EndingSerializer(StrictShape):
    status = serializers.IntegerField(
        allow_null=True, min_value=-255, max_value=255, help_text="Null if it was stopped at its time limit."
    )
    seconds = serializers.FloatField(min_value=0, max_value=10**6)
    output = _Output()
    check_status = serializers.IntegerField(
        allow_null=True, default=None, min_value=-255, max_value=255, help_text="Null if no check was run."
    )
    check_output = _Output()
    callers = serializers.DictField(
        child=serializers.CharField(max_length=500),
        default=dict,
        help_text="The line that made each call, by the SDK's invocation id.",
    )
    spared = serializers.ListField(
        child=serializers.CharField(max_length=100),
        default=list,
        help_text="The invocation ids of calls for which no fault is to be planned.",
    )


class ShakeSerializer(Shape):
    id = serializers.IntegerField()
    name = serializers.CharField()
    started_by = serializers.CharField()
    started_at = serializers.DateTimeField()
    ended_at = serializers.DateTimeField(allow_null=True)

    def get_fields(self) -> dict[str, AnyField]:
        return super().get_fields() | fields_of(Report, "Shake")


class BriefShakeSerializer(ShakeSerializer):
    def get_fields(self) -> dict[str, AnyField]:
        return {name: field for name, field in super().get_fields().items() if name in (*HEAD, *BRIEF)}


class BegunRunSerializer(Shape):
    number = serializers.IntegerField()
    words = serializers.CharField(help_text="What happens in it.")
    limit_s = serializers.FloatField(help_text="Stop the command after this long.")
    env = serializers.DictField(
        child=serializers.CharField(), help_text="Its sandbox's, unless it runs in place."
    )
    defaults = serializers.DictField(
        child=serializers.CharField(), help_text="More variables, unless they are set."
    )


class NextRunSerializer(Shape):
    run = BegunRunSerializer(
        allow_null=True, help_text="Null if the shake has ended, or if a run must end first."
    )
    has_ended = serializers.BooleanField()
    done = serializers.IntegerField()
    planned = serializers.IntegerField()
    findings = serializers.IntegerField()
