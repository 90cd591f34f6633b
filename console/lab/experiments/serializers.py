from rest_framework import serializers

from console.common.rest.serializers import Shape, StrictShape
from console.lab.runs.models import State


class ExperimentSettingSerializer(Shape):
    name = serializers.CharField()
    description = serializers.CharField()
    kind = serializers.CharField(help_text="One of integer, boolean, choice, name.")
    default = serializers.JSONField()
    least = serializers.IntegerField(allow_null=True, help_text="Of an integer.")
    most = serializers.IntegerField(allow_null=True, help_text="Of an integer.")
    choices = serializers.ListField(child=serializers.CharField())


class ExperimentSerializer(Shape):
    number = serializers.IntegerField()
    name = serializers.CharField()
    title = serializers.CharField()
    question = serializers.CharField()
    method = serializers.ListField(child=serializers.CharField(), help_text="What a run does, step by step.")
    lesson = serializers.CharField()
    settings = ExperimentSettingSerializer(many=True)
    variations = serializers.DictField(
        child=serializers.DictField(), help_text="Settings worth trying, by what to call them."
    )
    faults = serializers.CharField(help_text="What other tables will feel of a run, if anything.")
    is_computed = serializers.BooleanField(help_text="Whether it computes its result and calls nothing.")


class NewExperimentRunSerializer(StrictShape):
    settings = serializers.DictField(default=dict, help_text="Those left out take their defaults.")


class ExperimentRunSerializer(Shape):
    id = serializers.IntegerField()
    experiment = serializers.CharField()
    state = serializers.CharField(help_text=f"One of {', '.join(State.values)}.")
    step = serializers.CharField(help_text="What it is doing now.")
    settings = serializers.DictField()
    prefix = serializers.CharField(help_text="How the names of its scratch tables and queues start.")
    started_by = serializers.CharField()
    created_at = serializers.DateTimeField()
    ended_at = serializers.DateTimeField(allow_null=True, help_text="Set once it has cleaned up.")
    error = serializers.CharField(help_text="Why it failed or stopped.")
    conclusion = serializers.CharField()


class FullExperimentRunSerializer(ExperimentRunSerializer):
    figures = serializers.ListField(
        child=serializers.DictField(),
        help_text="Each has a `title` and a `kind`: numbers, bars, lines, table, timeline or ring.",
    )
    facts = serializers.DictField(help_text="The measurements, which differ by experiment.")
    code = serializers.CharField(help_text="Python that repeats it with these settings.")
