from rest_framework import serializers

from console.common.rest.serializers import Shape, StrictShape, WholeNumber
from storeengine.sequences.records import MAX_NUMBER, NAME_PATTERN

MAX_BLOCK = 1_000_000
MAX_KEY_LENGTH = 200
DEFAULT_KEY_LIFETIME_S = 3600
MAX_KEY_LIFETIME_S = 7 * 24 * 3600


class NewSequenceSerializer(StrictShape):
    name = serializers.RegexField(
        f"^{NAME_PATTERN}$",
        error_messages={"invalid": "Use up to 80 letters, digits, _, . and -, first a letter or digit."},
    )
    start = WholeNumber(min_value=0, max_value=MAX_NUMBER, default=1, help_text="The first number.")
    key_lifetime_s = WholeNumber(
        min_value=1,
        max_value=MAX_KEY_LIFETIME_S,
        default=DEFAULT_KEY_LIFETIME_S,
        help_text="For how long after its first use an idempotency key gets the same answer.",
    )


class SequenceSerializer(Shape):
    name = serializers.CharField()
    start = serializers.IntegerField(allow_null=True)
    next = serializers.IntegerField(allow_null=True, help_text="The lowest number not taken yet.")
    key_lifetime_s = serializers.IntegerField(allow_null=True)
    paused = serializers.BooleanField(help_text="It was restored, and gives no number until it is resumed.")
    problem = serializers.CharField(
        allow_null=True, help_text="In a list, why the counter cannot be read. The numbers are then null."
    )


class ResumeSequenceSerializer(StrictShape):
    next = WholeNumber(
        min_value=0, max_value=MAX_NUMBER + 1, help_text="Above every number that was ever given out."
    )


class NumberClaimSerializer(StrictShape):
    idempotency_key = serializers.CharField(
        required=False,
        max_length=MAX_KEY_LENGTH,
        trim_whitespace=False,
        help_text="A retry with the same key gets the same answer. Or send the header Idempotency-Key.",
    )


class BlockClaimSerializer(NumberClaimSerializer):
    count = WholeNumber(min_value=1, max_value=MAX_BLOCK)


class _GrantSerializer(Shape):
    replayed = serializers.BooleanField(help_text="Whether the idempotency key had been given this before.")


class NumberSerializer(_GrantSerializer):
    number = serializers.IntegerField(source="first")


class BlockSerializer(_GrantSerializer):
    first = serializers.IntegerField()
    last = serializers.IntegerField()
    count = serializers.IntegerField()
