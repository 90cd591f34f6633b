name: region-split
description: Isolate the home Region while clients write the same items on both sides.
seconds: 18
workloads:
  - {kind: regions, sides: both}
faults:
  - {at: 4, kind: isolate, region: home-region, seconds: 8}
objectives:
  lost_writes: 0
  recovery_s: 10
abort:
  outage_s: 40
