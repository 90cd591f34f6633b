from collections.abc import Mapping
from typing import Any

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
