name: region-failover
description: The home Region falls behind and then fails. Its clients move to another Region, and come back.
seconds: 20
workloads:
  - {kind: regions, sides: home, keys: 200}
faults:
  # Without the lag, hardly a write would be stranded.
  - {at: 3, kind: region-lag, region: home-region, delay_ms: 2000, seconds: 4}
  - {at: 6, kind: outage, region: home-region, seconds: 8}
objectives:
  lost_writes: 0
  # Below the outage's length, so that clients which only wait for it to end would fail.
  recovery_s: 6
abort:
  outage_s: 40
