"""The workloads that a drill can name."""

from console.lab.workloads.base import Workload
from console.lab.workloads.carts import Carts
from console.lab.workloads.counters import Counters
from console.lab.workloads.fifo import Fifo
from console.lab.workloads.indexes import Indexes
from console.lab.workloads.puts import Puts
from console.lab.workloads.queues import Queue
from console.lab.workloads.regions import Regions
from console.lab.workloads.registers import Registers
from console.lab.workloads.sets import Sets
from console.lab.workloads.transfers import Transfers

_ALL: tuple[type[Workload], ...] = (
    Registers,
    Counters,
    Sets,
    Transfers,
    Carts,
    Indexes,
    Puts,
    Queue,
    Fifo,
    Regions,
)

WORKLOADS = {workload.name: workload for workload in _ALL}
