name: frozen-leader
description: Stop the busiest leader where it is, and wake it once others have taken its place.
seconds: 20
workloads:
  - {kind: registers, rate: 25}
  - {kind: counters, rate: 25}
faults:
  - {at: 4, kind: freeze, node: busiest-leader, seconds: 9}
objectives:
  lost_writes: 0
  recovery_s: 15
  error_rate: 0.2
abort:
  outage_s: 40
