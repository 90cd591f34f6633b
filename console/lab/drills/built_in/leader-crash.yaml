name: leader-crash
description: Kill the node that leads the most ranges, while clients draw from counters and use registers.
seconds: 18
workloads:
  - {kind: counters, rate: 30}
  - {kind: registers, rate: 20}
faults:
  - {at: 4, kind: crash, node: busiest-leader, seconds: 8}
objectives:
  lost_writes: 0
  recovery_s: 15
  error_rate: 0.2
abort:
  outage_s: 40
