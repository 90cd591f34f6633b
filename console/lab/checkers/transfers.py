"""Money moves between accounts, and each transfer leaves a receipt in the same transaction.

Actions: transfer ({"id", "from", "to", "amount"}); audit, whose result is one bank's balances; and the
final statement ({"balances", "receipts"}), which is of one moment.
"""

from collections import Counter
from collections.abc import Mapping, Sequence

from console.lab.checkers.result import Findings
from console.lab.checkers.sets import check_members
from console.lab.checkers.timing import final_read
from console.lab.history import Operation

OPENING_BALANCE = 100


def check_transfers(operations: Sequence[Operation], findings: Findings) -> None:
    for one in findings.in_time(operations):
        if one.action == "audit" and one.is_ok:
            _check_balances(one, one.result, findings)
    if (statement := final_read(operations)) is None:
        findings.doubt("The accounts could not be read at the end.")
        return
    balances, receipts = statement.result["balances"], set(statement.result["receipts"])
    transfers = {one.value["id"]: one for one in operations if one.is_write}
    _check_balances(statement, balances, findings)
    check_members(statement, receipts, transfers, findings)
    changes: Counter[str] = Counter()
    for number, transfer in findings.in_time(transfers.items()):
        if number in receipts:
            changes[transfer.value["from"]] -= transfer.value["amount"]
            changes[transfer.value["to"]] += transfer.value["amount"]
        elif transfer.is_ok:
            findings.lose(transfer, statement)
    for account, balance in balances.items():
        if balance != (expected := OPENING_BALANCE + changes[account]):
            message = f"{account} holds {balance}, but the receipts add up to {expected}."
            findings.violation("torn-transfer", message, statement)


def _check_balances(read: Operation, balances: Mapping[str, int], findings: Findings) -> None:
    if (total := sum(balances.values())) != (expected := OPENING_BALANCE * len(balances)):
        findings.violation("wrong-total", f"The accounts hold {total} in all, not {expected}.", read)
    for account, balance in balances.items():
        if balance < 0:
            findings.violation("overdrawn", f"{account} holds {balance}.", read)
