from rest_framework import serializers

from console.common.rest.serializers import Shape, StrictShape
from console.traffic.recordings.models import Recording
from console.traffic.recordings.reading import contents_of


class NewRecordingSerializer(StrictShape):
    name = serializers.CharField(max_length=80, default="", allow_blank=True)
    keeps_values = serializers.BooleanField(
        default=False, help_text="Keep whole requests and the starting data, so that they can be run again."
    )


class RecordingSerializer(Shape):
    id = serializers.IntegerField()
    name = serializers.CharField(source="__str__")
    started_by = serializers.CharField()
    started_at = serializers.DateTimeField()
    ended_at = serializers.DateTimeField(allow_null=True)
    is_running = serializers.BooleanField()
    keeps_values = serializers.BooleanField()
    is_uploaded = serializers.BooleanField(help_text="It came from a file, which holds no times.")
    is_complete = serializers.BooleanField(help_text="False if an api process died or did not answer.")
    calls = serializers.SerializerMethodField(help_text="While it runs, this is up to two seconds behind.")

    def get_calls(self, recording: Recording) -> int:
        return contents_of(recording).calls if recording.is_running else recording.calls
