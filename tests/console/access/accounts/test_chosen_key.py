import pytest
from django.contrib.auth.models import User

from console.access.accounts import keys
from console.access.accounts.bootstrap import ensure_chosen_key
from console.access.accounts.chosen_key import ChosenKey, chosen_key
from console.access.accounts.models import AccessKey
from console.common.launching.errors import LaunchError


@pytest.mark.parametrize(
    "setting", ["hush", ":hush", "hush:", "a/b:hush", "id:hush hush", "id:" + "hush" * 33]
)
def test_a_bad_value_is_refused_without_being_quoted(monkeypatch, setting):
    monkeypatch.setenv("RINGSIDE_AWS_KEY", setting)
    with pytest.raises(LaunchError, match="must be ID:SECRET") as caught:
        chosen_key()
    assert "hush" not in str(caught.value)


@pytest.mark.django_db
def test_a_new_choice_revokes_the_last_and_never_takes_another_key():
    other = keys.issue(User.objects.create_superuser("admin"), "RINGSIDE_AWS_KEY")
    for pair in [("a", "one"), ("a", "one"), ("a", "two"), ("b", "two")]:
        ensure_chosen_key(ChosenKey(*pair))
        assert list(AccessKey.objects.exclude(pk=other.pk).values_list("access_key_id", "secret")) == [pair]
    with pytest.raises(LaunchError, match="another key"):
        ensure_chosen_key(ChosenKey(other.access_key_id, "two"))
    ensure_chosen_key(None)
    assert list(AccessKey.objects.all()) == [other]
