from typing import Any, get_args

from rest_framework import serializers

from console.common.rest.edits import Edit
from console.common.rest.serializers import Shape, StrictShape
from console.lab.drills.models import NAME_LENGTH
from console.lab.drills.plan import MAX_SEED
from console.lab.drills.report import Phase, Verdict


class _Sourced(Shape):
    def get_fields(self) -> dict[str, Any]:
        # As a class attribute, it would hide the `source` that every serializer has.
        text = serializers.CharField(trim_whitespace=False, help_text="The drill, as YAML.")
        return {**super().get_fields(), "source": text}


class DrillSourceSerializer(_Sourced, StrictShape):
    pass


class DrillChangeSerializer(_Sourced, Edit):
    pass


class DrillSerializer(_Sourced):
    name = serializers.CharField()
    description = serializers.CharField()
    built_in = serializers.BooleanField()
    seconds = serializers.FloatField(help_text="How long its traffic lasts.")


class CheckedDrillSerializer(Shape):
    name = serializers.CharField()
    description = serializers.CharField()
    seconds = serializers.FloatField(help_text="How long its traffic would last on this cluster.")
    workloads = serializers.ListField(child=serializers.CharField())
    faults = serializers.IntegerField()


class CommandSerializer(StrictShape):
    name = serializers.CharField(max_length=80, help_text="It is only shown. The server runs no command.")
    sandbox = serializers.IntegerField(
        min_value=1, max_value=10**18, help_text="Where it sends. This is deleted if its runner falls silent."
    )
    has_check = serializers.BooleanField(default=False)


class CommandNewsSerializer(StrictShape):
    status = serializers.IntegerField(
        min_value=-255, max_value=255, default=None, allow_null=True, help_text="Once the command has ended."
    )
    was_stopped = serializers.BooleanField(default=False, help_text="Whether its runner ended it.")
    check_status = serializers.IntegerField(min_value=-255, max_value=255, default=None, allow_null=True)


class StartSerializer(StrictShape):
    command = CommandSerializer(
        required=False, help_text="One that the caller runs, in place of the workloads."
    )
    seed = serializers.IntegerField(
        min_value=0, max_value=MAX_SEED, required=False, help_text="By default the file's, or else a new one."
    )


class NewRunSerializer(_Sourced, StartSerializer):
    pass


class RunFilterSerializer(Shape):
    drill = serializers.CharField(max_length=NAME_LENGTH, required=False)


class RunSerializer(Shape):
    id = serializers.IntegerField()
    drill = serializers.CharField()
    as_saved = serializers.BooleanField(help_text="Whether it ran what the drill of that name says now.")
    seed = serializers.IntegerField()
    state = serializers.CharField(help_text="One of queued, running, finished.")
    phase = serializers.CharField(help_text=f"One of {', '.join(get_args(Phase))}.")
    verdict = serializers.CharField(
        allow_null=True, help_text=f"One of {', '.join(get_args(Verdict))}, once it is finished."
    )
    summary = serializers.CharField()
    acknowledged = serializers.IntegerField(allow_null=True, help_text="Writes, or a queue's messages.")
    lost = serializers.IntegerField(allow_null=True, help_text="Null unless the data was checked.")
    recovery_seconds = serializers.FloatField(allow_null=True)
    started_by = serializers.CharField()
    aborted_by = serializers.CharField()
    created_at = serializers.DateTimeField()
    seen_at = serializers.DateTimeField(help_text="When its worker was last heard from.")
    ended_at = serializers.DateTimeField(allow_null=True)


class FullRunSerializer(_Sourced, RunSerializer):
    report = serializers.DictField(
        help_text="Series, marks, faults, objectives and checks. It grows while live."
    )
