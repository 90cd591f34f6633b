name: zone-outage
description: Kill every node of a zone at once, while money moves between accounts.
seconds: 20
workloads:
  - {kind: transfers, rate: 12}
  - {kind: counters, rate: 25}
faults:
  - {at: 4, kind: crash, zone: busiest-zone, seconds: 10}
objectives:
  lost_writes: 0
  recovery_s: 20
  error_rate: 0.2
abort:
  outage_s: 40
