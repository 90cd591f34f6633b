from collections.abc import Mapping
from contextlib import suppress
from datetime import datetime
from typing import Any

from drf_spectacular.utils import extend_schema_field
from rest_framework import serializers

from console.common.files.decoding import known_encoding


class Shape(serializers.Serializer[Any]):
    """Plain data, with no model behind it."""


class StrictShape(Shape):
    """A request body in which a misspelt member is an error."""

    def to_internal_value(self, data: Any) -> Any:
        if isinstance(data, Mapping) and (unknown := sorted(data.keys() - self.fields.keys())):
            raise serializers.ValidationError({name: ["There is no such member."] for name in unknown[:10]})
        return super().to_internal_value(data)


class WholeNumber(serializers.IntegerField):
    """The stock field rounds a float that is too large to be exact, and takes text."""

    def to_internal_value(self, data: Any) -> int:
        if type(data) is not int:
            self.fail("invalid")
        return data


class Word(serializers.CharField):
    """One of a few words. The stock ChoiceField does not say which there are."""

    def __init__(self, *words: str, help_text: str) -> None:
        self._words = words
        super().__init__(required=False, help_text=f"{help_text} One of `{'`, `'.join(words)}`.")

    def to_internal_value(self, data: Any) -> str:
        if data not in self._words:
            raise serializers.ValidationError(f"Must be one of {', '.join(map(repr, self._words))}.")
        return str(data)


@extend_schema_field(str)
class Moment(serializers.Field[float, Any, float, Any]):
    """Gives Unix seconds. A time without an offset is refused, as its zone could only be guessed."""

    _LATEST_S = 1 << 37

    def __init__(self, *, help_text: str, **options: Any) -> None:
        super().__init__(help_text=f"{help_text} ISO 8601 with an offset, or Unix seconds.", **options)

    def to_internal_value(self, data: Any) -> float:
        text = str(data)
        with suppress(ValueError):
            if 0 <= float(text) < self._LATEST_S:
                return float(text)
        with suppress(ValueError, OverflowError):
            if (at := datetime.fromisoformat(text)).tzinfo and 0 <= at.timestamp() < self._LATEST_S:
                return at.timestamp()
        raise serializers.ValidationError(
            "Must be a time with its offset, such as 2030-05-17T14:02:00Z, or Unix seconds."
        )


class Encoding(serializers.CharField):
    def __init__(self) -> None:
        help_text = "The file's encoding, if it is not Unicode. Such as cp1252."
        super().__init__(required=False, max_length=40, help_text=help_text)

    def to_internal_value(self, data: Any) -> str:
        return known_encoding(super().to_internal_value(data))


class ThrottlingReasonSerializer(Shape):
    reason = serializers.CharField(help_text="Such as IndexWriteProvisionedThroughputExceeded.")
    resource = serializers.CharField(help_text="The ARN of the table or index.")


class ProblemSerializer(Shape):
    """An error. One about particular fields has a list of messages under each field's name instead."""

    detail = serializers.CharField(required=False)
    code = serializers.CharField(required=False, help_text="DynamoDB's name for the error, where it has one.")
    reasons = ThrottlingReasonSerializer(many=True, required=False, help_text="With status 429.")
    CancellationReasons = serializers.ListField(
        child=serializers.DictField(),
        required=False,
        help_text="One for each part of a cancelled transaction.",
    )


def texts(help_text: str, **options: Any) -> serializers.ListField:
    return serializers.ListField(child=serializers.CharField(), help_text=help_text, **options)


def rows(help_text: str, **options: Any) -> serializers.ListField:
    return serializers.ListField(child=serializers.DictField(), help_text=help_text, **options)


def column(help_text: str, *, allow_null: bool = False) -> serializers.ListField:
    return serializers.ListField(child=serializers.FloatField(allow_null=allow_null), help_text=help_text)
