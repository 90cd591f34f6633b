name: disk-roll-back
description: Put an older copy of the busiest leader's disk back. It is found out, and refilled from the others.
seconds: 22
workloads:
  - {kind: sets, rate: 30}
  - {kind: counters, rate: 20}
  - {kind: carts, rate: 10}
faults:
  - {at: 3, kind: roll-back, node: busiest-leader, seconds: 8}
objectives:
  lost_writes: 0
  recovery_s: 15
  error_rate: 0.2
abort:
  outage_s: 40
