"""Transactions that move money between accounts, and audits that read them all at once."""

from collections.abc import Sequence
from functools import partial
from random import Random

from console.lab.checkers.result import Findings
from console.lab.checkers.transfers import OPENING_BALANCE, check_transfers
from console.lab.history import Operation
from console.lab.workloads.base import Deadline, Step, TableWorkload, keyed_by, number_in
from console.lab.workloads.client import CallError, Client
from console.lab.workloads.settings import common
from storeengine.items.types import Document

_ACCOUNTS_PER_BANK = 4
_MAX_AMOUNT = 30


class Transfers(TableWorkload):
    """An account stores how far it is from its opening balance, so no write has to open it.

    Such a write could time out, land in the middle of the run, and look like lost money.
    """

    name = "transfers"
    summary = "Moves money between accounts in transactions. The total must stay the same."
    settings = common(keys=64, least_keys=2, most_keys=100)

    def definition(self) -> Document:
        return keyed_by("id")

    def choose(self, client: Client, random: Random) -> Step:
        # Money stays within a bank. An audit of every account would conflict with nearly every transfer.
        banks = max(1, len(self.keys) // _ACCOUNTS_PER_BANK)
        number = random.randrange(banks)
        bank = self.keys[number::banks]
        if random.random() < 0.25:
            return partial(
                client.read, "audit", f"bank-{number}", lambda: _balances(self._accounts(client, bank))
            )
        payer, payee = random.sample(bank, 2)
        return partial(self._transfer, client, payer, payee, random.randint(1, _MAX_AMOUNT))

    def read_back(self, client: Client, deadline: Deadline) -> None:
        deadline.insist(partial(client.read, "statement", "accounts", partial(self._statement, client)))

    def examine(self, operations: Sequence[Operation], findings: Findings) -> None:
        check_transfers(operations, findings)

    def _transfer(self, client: Client, payer: str, payee: str, amount: int) -> Operation:
        number = self.unique()
        debit = self._booking(payer, -amount)
        debit["ConditionExpression"] = "attribute_not_exists(gain) OR gain >= :least"
        debit["ExpressionAttributeValues"][":least"] = {"N": str(amount - OPENING_BALANCE)}
        receipt = {"id": {"S": f"receipt-{number}"}, "receipt": {"N": str(number)}}
        actions = [
            {"Update": debit},
            {"Update": self._booking(payee, amount)},
            {"Put": {"TableName": self.table, "Item": receipt}},
        ]
        send = partial(client.send, "TransactWriteItems", {"TransactItems": actions})
        value = {"id": number, "from": payer, "to": payee, "amount": amount}
        return client.write("transfer", payer, value, send)

    def _booking(self, account: str, amount: int) -> Document:
        values = {":amount": {"N": str(amount)}, ":one": {"N": "1"}}
        return self.update(account, "ADD gain :amount, bookings :one", values)

    def _accounts(self, client: Client, keys: Sequence[str]) -> dict[str, Document]:
        gets = [{"Get": {"TableName": self.table, "Key": {"id": {"S": key}}}} for key in keys]
        replies = client.call("TransactGetItems", {"TransactItems": gets})["Responses"]
        return {key: reply.get("Item", {}) for key, reply in zip(keys, replies, strict=True)}

    def _statement(self, client: Client) -> Document:
        accounts = self._accounts(client, self.keys)
        items = client.items("Scan", {"TableName": self.table, "ConsistentRead": True})
        receipts = sorted(filter(None, (number_in(item, "receipt") for item in items)))
        # A Scan is no snapshot, and an indeterminate transfer may land during it. `bookings` would show that.
        if self._accounts(client, self.keys) != accounts:
            raise CallError("StillChanging", "A transfer landed while the receipts were read.")
        return {"balances": _balances(accounts), "receipts": receipts}


def _balances(accounts: dict[str, Document]) -> dict[str, int]:
    return {key: OPENING_BALANCE + (number_in(item, "gain") or 0) for key, item in accounts.items()}
