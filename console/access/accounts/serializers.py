from typing import Any

from django.contrib.auth.models import User
from django.core.exceptions import ValidationError
from drf_spectacular.utils import extend_schema_field
from rest_framework import serializers

from console.access.accounts import users
from console.common.rest.edits import Edit
from console.common.rest.serializers import Shape, StrictShape
from console.common.roles import Role, role_of
from storeengine.items.types import Document


class _Password(serializers.CharField):
    def __init__(self, **options: Any) -> None:
        super().__init__(trim_whitespace=False, max_length=users.MAX_PASSWORD_LENGTH, **options)


class _SetsPassword(StrictShape):
    """For an existing user, the context holds the `username`."""

    def validate(self, given: Document) -> Document:
        try:
            if "password" in given:
                users.check_password(given["password"], given.get("username") or self.context["username"])
        except ValidationError as error:
            raise serializers.ValidationError({"password": error.messages}) from error
        return given


class NewUserSerializer(_SetsPassword):
    username = serializers.CharField(validators=[users.validate_username])
    password = _Password()
    role = serializers.ChoiceField(Role.values)


class UserChangeSerializer(_SetsPassword, Edit):
    password = _Password(required=False, help_text="Signs the user out everywhere. Tokens and keys stay.")
    role = serializers.ChoiceField(Role.values, required=False)


class PasswordChangeSerializer(_SetsPassword):
    current_password = _Password()
    password = _Password()


class UserSerializer(Shape):
    username = serializers.CharField()
    role = serializers.SerializerMethodField()
    enabled = serializers.BooleanField(
        source="is_active", help_text="False from a restore until it is enabled."
    )
    created_at = serializers.DateTimeField(source="date_joined")
    signed_in_at = serializers.DateTimeField(source="last_login", allow_null=True)

    @extend_schema_field(serializers.ChoiceField(Role.values))
    def get_role(self, user: User) -> str:
        return role_of(user).value


class NewTokenSerializer(StrictShape):
    name = serializers.CharField(max_length=80, help_text="What it is for.")
    user = serializers.CharField(required=False, max_length=150, help_text="An admin may name another user.")


class TokenSerializer(Shape):
    id = serializers.IntegerField()
    name = serializers.CharField()
    user = serializers.CharField(source="user.username")
    enabled = serializers.BooleanField(help_text="False from a restore until it is enabled.")
    created_at = serializers.DateTimeField()


class IssuedTokenSerializer(TokenSerializer):
    token = serializers.CharField(help_text="It is never shown again.")
