"""The workloads that a drill can name."""

from console.drills.workloads.base import Workload
from console.drills.workloads.carts import Carts
from console.drills.workloads.counters import Counters
from console.drills.workloads.indexes import Indexes
from console.drills.workloads.puts import Puts
from console.drills.workloads.queues import Queue
from console.drills.workloads.registers import Registers
from console.drills.workloads.sets import Sets
from console.drills.workloads.transfers import Transfers

_ALL: tuple[type[Workload], ...] = (Registers, Counters, Sets, Transfers, Carts, Indexes, Puts, Queue)

WORKLOADS = {workload.name: workload for workload in _ALL}
