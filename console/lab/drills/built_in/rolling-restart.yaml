name: rolling-restart
description: Restart every node in turn, each once the cluster has recovered from the one before.
seconds: 10
workloads:
  - {kind: counters, rate: 25}
  - {kind: sets, rate: 25}
faults:
  - {at: 3, kind: crash, node: each-node, seconds: 1.5, every: 3.5}
objectives:
  lost_writes: 0
  recovery_s: 15
  error_rate: 0.2
abort:
  outage_s: 40
