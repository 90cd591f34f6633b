"""Setting and ending faults. The launcher carries out those on processes, and each process the others."""

from console.cluster.fault_kinds import MAX_SECONDS
from console.cluster.faults.ending import end, end_all, end_felt, end_own, end_owned, record_ends
from console.cluster.faults.previews import preview
from console.cluster.faults.standing import in_force, is_in_force
from console.cluster.faults.starting import start
from storeengine.faults.rules import FaultError

__all__ = [
    "MAX_SECONDS",
    "FaultError",
    "end",
    "end_all",
    "end_felt",
    "end_own",
    "end_owned",
    "in_force",
    "is_in_force",
    "preview",
    "record_ends",
    "start",
]
