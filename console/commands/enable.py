"""`ringside enable`. Like `restore`, it needs no sign-in, as there may be nobody who can."""

import argparse
from collections.abc import Iterator
from functools import partial
from typing import TYPE_CHECKING

from console.commands.archives import DATA_HELP, choose_cluster, working
from console.commands.parsing import parser_for
from console.commands.terminal import tell

if TYPE_CHECKING:
    from console.access.accounts.enabling import Accounts
    from console.access.accounts.models import AccessKey, Token


def parser() -> argparse.ArgumentParser:
    made = parser_for(
        "enable", "Enable users, tokens and AWS keys that a restore left disabled, or list them.", DATA_HELP
    )
    add_list = partial(made.add_argument, action="extend", nargs="+", default=[])
    add_list("--user", metavar="NAME", help="users, without their tokens and keys")
    add_list("--token", metavar="ID", type=int, help="tokens")
    add_list("--key", metavar="ID", help="AWS keys")
    made.add_argument("--all", action="store_true", help="every one, even if it was revoked after the backup")
    return made


def main(arguments: list[str]) -> int:
    options = parser().parse_args(arguments)
    users, tokens, keys = [*options.user], [*options.token], [*options.key]
    choose_cluster(options.data)
    with working("Nothing was enabled."):
        from django.db import transaction

        from console.access.accounts.enabling import Accounts, enable
        from console.access.audit.commands import record_command
        from console.archive.inventory import in_words
        from console.archive.release import check_release

        check_release()
        disabled = Accounts.disabled()
        if options.all:
            users += [user.username for user in disabled.users]
            tokens += [token.pk for token in disabled.tokens]
            keys += [key.access_key_id for key in disabled.keys]
        if users or tokens or keys:
            with transaction.atomic():
                enabled = enable(users, tokens, keys)
                record_command("user.enable", users=users, tokens=tokens, keys=keys)
            tell(f"Enabled {in_words(enabled.counts)}.")
        elif disabled:
            tell("These are disabled. Give `ringside enable` the flags of those that are wanted, or --all.")
            print("\n".join(_lines(disabled)))
        else:
            tell("No user, token or key is disabled.")
    return 0


def _lines(accounts: "Accounts") -> Iterator[str]:
    from console.common.roles import role_of

    for user in accounts.users:
        yield f"--user {user.username:<22} {role_of(user).value}"
    flags: list[tuple[str, Token | AccessKey]] = [
        *((f"--token {token.pk}", token) for token in accounts.tokens),
        *((f"--key {key.access_key_id}", key) for key in accounts.keys),
    ]
    for flag, one in flags:
        yield f"{flag:<29} {one.name!r} of {one.user}, made {one.created_at:%Y-%m-%d %H:%M} UTC"
