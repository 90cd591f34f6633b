name: disk-loss
description: Delete the disk of the busiest leader. It returns empty, and is refilled from the others.
seconds: 20
workloads:
  - {kind: sets, rate: 30}
  - {kind: gsi, rate: 15}
faults:
  - {at: 5, kind: wipe, node: busiest-leader, seconds: 4}
objectives:
  lost_writes: 0
  recovery_s: 15
  error_rate: 0.2
abort:
  outage_s: 40
