name: zone-split
description: Cut a zone off from the other two, under registers, sets and leaderless carts.
seconds: 22
workloads:
  - {kind: registers, rate: 20}
  - {kind: sets, rate: 20}
  - {kind: carts, rate: 15}
faults:
  - {at: 4, kind: split, zone: busiest-zone, seconds: 12}
objectives:
  lost_writes: 0
  recovery_s: 15
  error_rate: 0.4
abort:
  outage_s: 40
