"""Starts the run in namespaces of its own, so that no process, interface or filter outlives it."""

import os
import shutil
import sys

if os.geteuid() != 0:
    sys.exit("Making network namespaces takes root.")
if missing := [name for name in ("unshare", "nsenter", "mount", "ip", "nft") if not shutil.which(name)]:
    sys.exit(f"Missing: {', '.join(missing)}. Install util-linux, iproute2 and nftables.")

_ISOLATED = ["unshare", "--net", "--mount", "--pid", "--mount-proc", "--kill-child"]
os.execvp("unshare", [*_ISOLATED, sys.executable, "-u", "-m", "benchmarks.zones.run", *sys.argv[1:]])
