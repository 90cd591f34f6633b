name: control-outage
description: Kill the control database. Reads and writes go on from cached routes and keys.
seconds: 20
workloads:
  - {kind: counters, rate: 25}
  - {kind: registers, rate: 25}
faults:
  - {at: 4, kind: crash, process: control, seconds: 11}
# Below the outage's length, so that a store which waited for the control database would fail.
objectives:
  lost_writes: 0
  recovery_s: 8
  error_rate: 0.05
abort:
  outage_s: 40
