name: disk-corruption
description: Change bytes of rows on the busiest leader's disk, first unseen by PostgreSQL and then seen.
seconds: 28
workloads:
  - {kind: sets, rate: 20}
  - {kind: counters, rate: 15}
  - {kind: carts, rate: 10}
faults:
  - {at: 5, kind: corrupt, node: busiest-leader, silent: true, seconds: 2}
  - {at: 16, kind: corrupt, node: same-node, seconds: 2}
objectives:
  lost_writes: 0
  recovery_s: 15
  error_rate: 0.2
abort:
  outage_s: 40
