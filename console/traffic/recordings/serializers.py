from rest_framework import serializers

from console.common.rest.serializers import Shape, StrictShape, rows, texts
from console.traffic.recordings.files.comparison import DEFAULT_TOLERANCE_PERCENT, MAX_TOLERANCE_PERCENT
from console.traffic.recordings.files.names import is_wildcard
from console.traffic.recordings.files.pricing import MAX_ITEM_BYTES, MAX_ITEMS, MAX_RATE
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


class RecordingFileSerializer(Shape):
    file = serializers.FileField(allow_empty_file=True, help_text="As `ringside record` writes it.")


class FileOptionsSerializer(Shape):
    name = texts("Names that are partly made up, such as `orders-*`.", default=list, max_length=100)

    def validate_name(self, wildcards: list[str]) -> list[str]:
        if not all(map(is_wildcard, wildcards)):
            raise serializers.ValidationError("Each must be a name with a *, such as orders-*.")
        return wildcards


class DiffOptionsSerializer(Shape):
    old = serializers.IntegerField(min_value=1, max_value=10**18, help_text="The recording to compare with.")
    tolerance = serializers.FloatField(
        min_value=0,
        max_value=MAX_TOLERANCE_PERCENT,
        default=DEFAULT_TOLERANCE_PERCENT,
        help_text="How far units may grow, in percent.",
    )
    per_call = serializers.BooleanField(default=False, help_text="Units may grow with the number of calls.")


class RecordingDiffSerializer(Shape):
    is_worse = serializers.BooleanField()
    verdict = serializers.CharField()
    tolerance_percent = serializers.FloatField()
    faults = texts("Why the run as a whole is worse.")
    old = serializers.DictField(help_text="Its `read_units` and `write_units`, and if it is `incomplete`.")
    new = serializers.DictField()
    changes = rows(
        "Each has `change`, `operation`, `table`, `parts`, `faults`, and figures in `old` and `new`."
    )
    markdown = serializers.CharField()


class VolumeSerializer(StrictShape):
    calls_per_s = serializers.FloatField(
        min_value=0, max_value=MAX_RATE, required=False, help_text="Shared as the recorded calls are."
    )
    rates = serializers.DictField(
        child=serializers.FloatField(min_value=0, max_value=MAX_RATE),
        required=False,
        help_text="Calls a second by the pattern's id, in place of its share.",
    )
    items = serializers.DictField(
        child=serializers.IntegerField(min_value=0, max_value=MAX_ITEMS),
        required=False,
        help_text="How many each table has, for its Scans and its storage.",
    )
    item_bytes = serializers.DictField(
        child=serializers.FloatField(min_value=1, max_value=MAX_ITEM_BYTES),
        required=False,
        help_text="The mean size of each table's items.",
    )


class RecordingPriceSerializer(Shape):
    run_usd = serializers.FloatField()
    monthly_usd = serializers.FloatField(allow_null=True, help_text="On demand. Null if no rate is known.")
    calls_per_s = serializers.FloatField(allow_null=True)
    busy_s = serializers.IntegerField(allow_null=True, help_text="The seconds in which it had requests.")
    patterns = rows("Each has `id`, `operation`, `parts`, `calls`, units, `run_usd` and `monthly_usd`.")
    tables = rows("Each has `name` and `item_bytes`.")
    bill = rows("Each has `name`, `arithmetic` and `usd`.")
    options = rows("The month in each way of paying.")
    prices = serializers.CharField()
    warnings = texts("What is guessed or left out.")
