from typing import Any

from django import forms


class WholeNumberField(forms.IntegerField):
    """A field for `lib/number_fields.js`, which sends 5,000 as 5000."""

    def __init__(self, attributes: dict[str, Any] | None = None, **options: Any) -> None:
        marks = {"data-number": True, "inputmode": "decimal", "autocomplete": "off"}
        super().__init__(widget=forms.TextInput(marks | (attributes or {})), **options)

    def to_python(self, value: Any) -> int | None:
        # The stock field reads 5.000 as five.
        if "." in str(value):
            raise forms.ValidationError(self.error_messages["invalid"], code="invalid")
        return super().to_python(value)
