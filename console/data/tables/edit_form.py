"""A form of a page that saves only what its user changed, by the rule of `console.common.rest.edits`."""

from collections.abc import Collection
from typing import Any, NamedTuple

import orjson
from django import forms
from django.core.exceptions import BadRequest

from console.common.rest.edits import StaleEditError, Values, changes_in, refuse_stale


class Difference(NamedTuple):
    label: str
    was: str
    theirs: str
    yours: str


class EditForm(forms.Form):
    """Its template includes `tables/edit.html`, which carries what the user saw and shows a refusal."""

    premises: Collection[str] = ()
    """Fields that give the others their meaning. If one has changed meanwhile, the whole form is compared."""

    changes: Values = {}
    differences: Collection[Difference] = ()
    theirs_text = ""

    def stored(self) -> Values:
        """The settings as they are now."""
        return {name: _or_none(self.initial.get(name)) for name in self.fields}

    def wanted_changes(self, seen: Values) -> Values:
        wanted = {name: _or_none(value) for name, value in self.cleaned_data.items()}
        changes, now = changes_in({name: seen.get(name) for name in wanted}, wanted), self.stored()
        if changes and any(now[name] != seen.get(name) for name in self.premises):
            return wanted
        return changes

    def check(self) -> None:
        """In place of `clean`. `changes` and `outcome` are now known."""

    @property
    def outcome(self) -> Values:
        """The settings as a save will leave them."""
        return {**self.stored(), **self.changes}

    def label_of(self, name: str) -> str:
        return str(self[name].label)

    def words_for(self, name: str, value: Any) -> str:
        if isinstance(value, bool):
            return "On" if value else "Off"
        choices = dict(getattr(self.fields.get(name), "choices", ()))
        return "Not set" if value is None else str(choices.get(str(value), value))

    def seen(self) -> dict[str, Any]:
        return self._posted("seen") | self._posted("overruled")

    @property
    def seen_text(self) -> str:
        return orjson.dumps(self.seen() if self.is_bound else self.stored()).decode()

    def clean(self) -> None:
        seen, now = self.seen(), self.stored()
        changes = self.wanted_changes(seen)
        try:
            refuse_stale(dict.fromkeys(changes) | seen, changes, now)
        except StaleEditError as error:
            self.theirs_text = orjson.dumps(error.theirs).decode()
            self.differences = [
                Difference(
                    self.label_of(name),
                    *(self.words_for(name, value) for value in (seen.get(name), theirs, changes[name])),
                )
                for name, theirs in error.theirs.items()
            ]
            raise forms.ValidationError("Nothing was saved.") from error
        self.changes = {name: value for name, value in changes.items() if value != now.get(name)}
        self.check()

    def _posted(self, name: str) -> dict[str, Any]:
        try:
            return dict(orjson.loads(self.data.get(self.add_prefix(name), "{}")))
        except (ValueError, TypeError):
            raise BadRequest from None


def _or_none(value: Any) -> Any:
    return None if value == "" else value
