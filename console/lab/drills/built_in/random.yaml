name: random
description: Overlapping faults of every family, drawn from the seed, under every kind of workload.
seconds: 30
workloads:
  - {kind: registers, clients: 5, rate: 15}
  - {kind: counters, clients: 4, rate: 12}
  - {kind: sets, clients: 3, rate: 10}
  - {kind: transfers, clients: 4, rate: 10}
  - {kind: carts, clients: 3, rate: 10}
  - {kind: gsi, clients: 3, rate: 10}
random_faults: 9
# Faults that overlap may take a majority away for a while, so this asks little of time.
objectives:
  lost_writes: 0
  recovery_s: 60
