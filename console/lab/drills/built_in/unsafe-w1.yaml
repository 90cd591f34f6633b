name: unsafe-w1
description: A table with W=1 acknowledges writes on one disk, and then loses it. This drill is meant to fail.
seconds: 18
workloads:
  # With a strict quorum, each write from the cut-off zone lands on the key's one home there.
  - {kind: puts, n: 3, r: 1, w: 1, sloppy: false, zone: first-zone}
faults:
  - {at: 2, kind: split, zone: first-zone, seconds: 14}
  - {at: 8, kind: wipe, node: first-node, seconds: 3}
objectives:
  lost_writes: 0
