name: fifo-failover
description: Kill each zone in turn, while a FIFO queue's producers repeat their sends and its consumers keep dying.
seconds: 14
workloads:
  - {kind: fifo, clients: 12, rate: 90, messages: 3000, deaths: 3}
faults:
  - {at: 2, kind: error-after-write, workload: fifo, probability: 0.03, seconds: 11}
  - {at: 4, kind: crash, zone: each-zone, seconds: 4, every: 7}
objectives:
  lost_writes: 0
  recovery_s: 20
  error_rate: 0.2
abort:
  outage_s: 40
