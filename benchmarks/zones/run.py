"""The run: start the deployment, put it through each fault under traffic, and judge the data."""

import argparse
import shutil
import signal
import sys
import tempfile
import time
from pathlib import Path

from benchmarks.zones.deployment import Deployment
from benchmarks.zones.faults import FAULTS
from benchmarks.zones.jobs import check_jobs
from benchmarks.zones.servers import BROKERS
from benchmarks.zones.traffic import Traffic
from benchmarks.zones.waiting import FailedError
from console.lab.checkers.result import Verdict
from console.launcher.installation import find_postgres


def main() -> None:
    parser = argparse.ArgumentParser(prog="make zones", description=__doc__)
    parser.add_argument("--broker", choices=BROKERS, default="control", help="its server must be on the PATH")
    parser.add_argument("--seconds", type=float, default=15, help="the least that each fault lasts")
    parser.add_argument("--rate", type=int, default=10, help="calls a second, of each workload")
    parser.add_argument("--faults", nargs="+", choices=FAULTS, default=list(FAULTS), help="default: all")
    parser.add_argument("--keep", action="store_true", help="keep the logs and data of a run that passes")
    options = parser.parse_args()
    # The first process of a namespace ignores every signal that it does not handle.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    if options.broker != "control" and not shutil.which(f"{options.broker}-server"):
        parser.error(f"{options.broker}-server is not on the PATH")
    installation, folder = find_postgres(), Path(tempfile.mkdtemp(prefix="ringside-zones-"))
    # PostgreSQL runs as another user.
    folder.chmod(0o711)
    print(f"PostgreSQL {installation.major}, broker: {options.broker}, logs: {folder}")
    try:
        _run(Deployment(folder, installation, options.broker), options)
    except FailedError as error:
        sys.exit(f"Failed. {error} The logs are in {folder}.")
    except KeyboardInterrupt:
        sys.exit(f"Stopped. The logs are in {folder}.")
    print("\nPassed.")
    if not options.keep:
        shutil.rmtree(folder, ignore_errors=True)


def _run(deployment: Deployment, options: argparse.Namespace) -> None:
    deployment.start()
    traffic = Traffic(deployment, options.rate)
    print("\n| Fault | Cut off | Longest pause | Healthy again after |\n|---|---|---|---|")
    with traffic.running():
        for name in options.faults:
            _suffer(deployment, traffic, name, options.seconds)
    deployment.wait_healthy()
    _judge(traffic)
    check_jobs(deployment, "zones-registers")
    print("\nAn import, an export and a drill ran on the workers.")
    deployment.stop()
    if logs := deployment.secrets_in_logs():
        raise FailedError(f"There is a secret in {logs[0]}.")


def _suffer(deployment: Deployment, traffic: Traffic, name: str, seconds: float) -> None:
    began_s = traffic.now()
    with FAULTS[name](deployment) as cut_off:
        in_force_s = traffic.now()
        serving = [api for api in deployment.apis if api not in cut_off]
        time.sleep(seconds)
        traffic.wait_served(serving, traffic.now())
        for api in set(deployment.apis).intersection(cut_off):
            if traffic.acknowledged_by_leaders(api, in_force_s) or deployment.is_ready(api):
                raise FailedError(f"The api of zone {api.name} served without a majority.")
        pause_s = traffic.longest_pause_s(serving, began_s)
    ended_s = traffic.now()
    deployment.wait_healthy()
    healing_s = traffic.now() - ended_s
    traffic.wait_served(deployment.apis, ended_s)
    print(f"| {name} | {', '.join(zone.name for zone in cut_off)} | {pause_s:.1f} s | {healing_s:.1f} s |")


def _judge(traffic: Traffic) -> None:
    results = traffic.judge()
    print("\n| Workload | Verdict | Acknowledged | Lost |\n|---|---|---|---|")
    for kind, result in results.items():
        print(f"| {kind} | {result.verdict} | {result.acknowledged:,} | {len(result.lost)} |")
    for kind, result in results.items():
        if result.verdict is not Verdict.PASSED:
            proof = "".join(f"\n  {call}" for violation in result.violations for call in violation.proof)
            raise FailedError(f"{kind}: {result.reason}{proof}\n")


if __name__ == "__main__":
    main()
