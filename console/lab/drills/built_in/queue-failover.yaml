name: queue-failover
description: Kill a node and then a zone, while 10,000 messages go through a queue whose consumers keep dying.
seconds: 30
workloads:
  - {kind: queue, clients: 16, rate: 180, messages: 10000, deaths: 3}
faults:
  - {at: 4, kind: crash, node: busiest-leader, seconds: 6}
  - {at: 19, kind: crash, zone: busiest-zone, seconds: 6}
objectives:
  lost_writes: 0
  recovery_s: 20
  error_rate: 0.2
abort:
  outage_s: 40
