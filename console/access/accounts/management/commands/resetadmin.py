import sys
from argparse import ArgumentParser
from typing import Any

from django.core.exceptions import ValidationError
from django.core.management import BaseCommand, CommandError
from django.db import transaction
from django.utils.crypto import get_random_string

from console.access.accounts import tokens, users
from console.access.audit.commands import record_command
from storeengine.errors import RequestError


class Command(BaseCommand):
    help = "Make a user an admin with a new password, creating the user if need be."
    requires_system_checks = ()

    def add_arguments(self, parser: ArgumentParser) -> None:
        add = parser.add_argument
        add("username", nargs="?", default="admin", help="default: %(default)s")
        add("--password-stdin", action="store_true", help="read the password, instead of drawing one")
        add("--token", action="store_true", help="also make a REST token, and print it")

    def handle(self, *, username: str, password_stdin: bool, token: bool, **_: Any) -> None:
        password = sys.stdin.readline().rstrip("\r\n") if password_stdin else get_random_string(20)
        try:
            users.validate_username(username)
            users.check_password(password, username)
            with transaction.atomic():
                user = users.reset_admin(username, password)
                record_command("user.reset_admin", username, token=token)
            self.stdout.write(f"Username: {username}")
            if not password_stdin:
                self.stdout.write(f"Password: {password}")
            if token:
                self.stdout.write(f"Token: {tokens.issue(user, 'ringside resetadmin')[1]}")
        except ValidationError as error:
            raise CommandError(" ".join(error.messages)) from error
        except RequestError as error:
            raise CommandError(error.message) from error
