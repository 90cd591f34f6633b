name: slow-replica
description: Make one node slow, and then delay replication to it. Eventual reads may be stale, but never wrong.
seconds: 20
workloads:
  - {kind: registers, rate: 30}
  - {kind: counters, rate: 20}
faults:
  - {at: 3, kind: slow, node: quietest-node, delay_ms: 200, seconds: 6}
  - {at: 10, kind: replica-lag, node: same-node, delay_ms: 2000, seconds: 7}
objectives:
  lost_writes: 0
  recovery_s: 15
  error_rate: 0.1
  p99_ms: 5000
abort:
  outage_s: 40
