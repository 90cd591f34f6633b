"""Objectives, abort conditions, and the verdict that follows from a report."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal

from console.lab.checkers.result import MIN_ACKNOWLEDGED
from console.lab.drills.report import Application, Command, Objective, Regions, Report, Verdict

MIN_CALLS = 100
RECENT_S = 5


@dataclass(frozen=True, slots=True)
class Measure:
    title: str
    unit: Literal["s", "ms", "share", "count"]
    highest: float

    def shown(self, value: float) -> str:
        if self.unit == "share":
            return f"{round(100 * value, 2):g}%"
        return f"{value:,.0f}" if self.unit == "count" else f"{round(value, 2):g} {self.unit}"


_ERROR_RATE = Measure("Error rate", "share", 1)
_P99 = Measure("p99 latency", "ms", 60_000)

OBJECTIVES = {
    "recovery_s": Measure("Recovery time", "s", 600),
    "lost_writes": Measure("Lost writes", "count", 100_000),
    "discarded_writes": Measure("Writes thrown away", "count", 100_000),
    "error_rate": _ERROR_RATE,
    "p99_ms": _P99,
}
ABORT_CONDITIONS = {"outage_s": Measure("An outage", "s", 600), "error_rate": _ERROR_RATE, "p99_ms": _P99}


@dataclass(slots=True)
class Circumstances:
    """What bears on the verdict, and is not a measurement."""

    interruption: str = ""
    """Why the drill was not carried out as written."""
    unhealthy: str = ""
    """What was still wrong with the cluster, long after the last fault."""
    is_recovered: bool = True
    """Whether every client had been served again when the traffic ended."""
    interference: str = ""
    """What somebody else did to the faults meanwhile."""
    mistaken: int = 0
    """The watched calls that do not count as traffic."""
    unmet: str = ""
    """Which fault the command did not meet."""


def reason_to_abort(conditions: Mapping[str, float], recent: Mapping[str, float | None]) -> str | None:
    for name, limit in conditions.items():
        measure, value = ABORT_CONDITIONS[name], recent[name]
        if value is not None and value > limit:
            return (
                f"{measure.title} reached {measure.shown(value)}, over the limit of {measure.shown(limit)}."
            )
    return None


def conclude(report: Report, limits: Mapping[str, float], circumstances: Circumstances) -> None:
    """Fill in the objectives and the verdict. A failure outweighs a doubt, and a doubt any success."""
    doubt = (
        circumstances.interruption
        or circumstances.interference
        or circumstances.unmet
        or _nothing_replicated(report)
        or _too_little_traffic(report, circumstances.mistaken)
    )
    limits = {"lost_writes": 0, **limits}
    if report["watches"]:
        del limits["lost_writes"]
    objectives = [_once_each(report["application"])] if "application" in report else []
    objectives += _of_command(report["command"]) if "command" in report else []
    objectives += [_against(name, limit, report, doubt, circumstances) for name, limit in limits.items()]
    objectives += [_consistency(check, limits["lost_writes"]) for check in report["checks"]]
    objectives += _of_regions(report["regions"]) if "regions" in report else []
    health = circumstances.unhealthy or "Every node is live, and every range has all of its replicas."
    objectives.append(
        _unmeasured("health", "Healthy afterwards", "failed" if circumstances.unhealthy else "passed", health)
    )
    report["objectives"] = objectives
    report["verdict"], report["summary"] = _overall(report, doubt or _unjudged(report, limits))


def _overall(report: Report, doubt: str) -> tuple[Verdict, str]:
    def told(verdict: Verdict) -> str:
        found = [one for one in report["objectives"] if one["verdict"] == verdict]
        if any(one["name"].startswith("check:") for one in found):
            # The checker's sentence has the count already.
            found = [one for one in found if one["name"] != "lost_writes"]
        return " ".join(f"{one['title']}: {one['detail']}" for one in found[:2])

    if failures := told("failed"):
        return "failed", f"{failures} {doubt}".strip()
    if doubts := doubt or told("unknown"):
        return "unknown", doubts
    totals, discarded = report["totals"], _discarded(report)
    thrown = f"Last-writer-wins threw away {discarded or 0:,} {'write' if discarded == 1 else 'writes'}."
    if report["watches"]:
        calls = f"{totals['calls']:,} requests"
        if errors := totals["errors"]:
            calls += f", of which {errors:,} {'was' if errors == 1 else 'were'} not served"
        checked = "command" in report and report["command"]["has_check"]
        data = "The check passed." if checked else "The data was not checked."
        data += f" {thrown}" if discarded else ""
        return "passed", f"Every objective was met over {calls}. {_harm_borne(report)}{data}"
    if discarded:
        others = (
            f"{totals['lost']:,} more were lost"
            if totals["lost"]
            else "Each is listed, and no other was lost"
        )
        return "passed", f"{totals['acknowledged']:,} writes were acknowledged. {thrown} {others}."
    return (
        "passed",
        f"{totals['acknowledged']:,} writes were acknowledged, and {totals['lost'] or 'none'} lost.",
    )


def _harm_borne(report: Report) -> str:
    """What fails no objective, but should not hide behind a pass."""
    patterns = report["application"]["patterns"] if "application" in report else []
    failed, dropped = sum(one["failed"] for one in patterns), sum(one["never_resent"] for one in patterns)
    sentences = f"Calls that failed after all retries: {failed:,}. " if failed else ""
    return sentences + (f"Entries of batches that were never sent again: {dropped:,}. " if dropped else "")


def _unjudged(report: Report, limits: Mapping[str, float]) -> str:
    """Why a watch cannot pass, though it missed no objective. It has no checker to fall back on."""
    if not report["watches"] or "command" in report:
        return ""
    if (errors := report["totals"]["errors"]) and not limits.keys() & {"recovery_s", "error_rate"}:
        return f"{errors:,} calls were not served, and there is no `error_rate` or `recovery_s` to judge by."
    series = report["series"]
    busy = [at for at, *calls in zip(series["at"], series["ok"], series["errors"], strict=True) if any(calls)]
    for fault in report["faults"]:
        # A call that the fault held is counted just after it.
        if not any(fault["at"] - 1 < at < fault["ended_at"] + 1 for at in busy):
            return f"No call was made during the {fault['text']}."
    return ""


def _too_little_traffic(report: Report, mistaken: int) -> str:
    totals = report["totals"]
    count, needed, what = totals["acknowledged"] or 0, MIN_ACKNOWLEDGED, "acknowledged writes"
    if report["watches"]:
        count, needed, what = totals["calls"] - mistaken, MIN_CALLS, "valid calls" if mistaken else "calls"
    return f"Too little traffic: {count} of the {needed} {what} needed." if count < needed else ""


def _against(name: str, limit: float, report: Report, doubt: str, circumstances: Circumstances) -> Objective:
    measure, totals = OBJECTIVES[name], report["totals"]
    measured = {
        "recovery_s": report["recovery"]["seconds"],
        "lost_writes": totals["lost"],
        "discarded_writes": _discarded(report),
        "error_rate": totals["error_rate"],
        "p99_ms": totals["p99_ms"],
    }[name]
    # These can only grow, so a part of a run is enough to fail them. A rate could still have come down.
    is_cumulative = measure.unit == "count" or (name == "recovery_s" and not circumstances.interference)
    if name == "recovery_s" and not circumstances.is_recovered:
        doubt = doubt or "Some clients were still waiting when the traffic ended."
    if name == "lost_writes" and any(map(_is_unfinished, report["checks"])):
        doubt = doubt or "Not every workload could be checked."
    verdict: Verdict = "unknown"
    if measured is None:
        detail = doubt or "It could not be measured."
    else:
        detail = f"{measure.shown(measured)}, against a limit of {measure.shown(limit)}."
        if measured > limit and (is_cumulative or not doubt):
            verdict = "failed"
        elif doubt:
            detail += f" {doubt}"
        else:
            verdict = "passed"
    return _unmeasured(name, measure.title, verdict, detail) | {
        "unit": measure.unit,
        "limit": limit,
        "measured": measured,
    }


def _consistency(check: Mapping[str, Any], may_lose: float) -> Objective:
    verdict, detail = check["verdict"], check["reason"]
    others = [one["message"] for one in check["violations"] if one["kind"] != "lost-write"]
    if may_lose and check["lost"]:
        # Losses have an objective of their own, which the drill has loosened.
        if others:
            verdict, detail = "failed", others[0]
        elif _is_unfinished(check):
            verdict, detail = "unknown", f"{detail} {check['doubt']}"
        else:
            verdict, detail = "passed", f"{detail} Nothing else is wrong."
    return _unmeasured(f"check:{check['workload']}", f"Data of {check['workload']}", verdict, detail)


def _once_each(application: Application) -> Objective:
    def counted(name: Literal["changed_twice", "maybe_changed_twice"]) -> tuple[int, str]:
        found = [one for one in application["patterns"] if one[name]]
        total = sum(one[name] for one in found)
        others = f" and {len(found) - 1} more" if found[1:] else ""
        where = f"{found[0]['pattern']}{others}" if found else ""
        return total, f"{total:,} {'write' if total == 1 else 'writes'} of `{where}`"

    (twice, which), (maybe, doubted) = counted("changed_twice"), counted("maybe_changed_twice")
    verdict: Verdict = "unknown"
    if twice:
        verdict, detail = "failed", f"{which} landed twice, and changed an item twice."
        if maybe:
            detail += f" So may {doubted}, but nothing shows whether they did."
        if not application["is_complete"]:
            detail += " The record of requests is incomplete, so there may be more."
    elif not application["is_complete"]:
        detail = "The record of requests is incomplete, so a write may have changed an item twice unseen."
    elif maybe:
        detail = f"{doubted} may have changed an item twice."
    else:
        verdict, detail = "passed", "No retry changed an item a second time."
    objective = _unmeasured("changed_twice", "Writes applied twice", verdict, detail)
    return objective | {"unit": "count", "limit": 0, "measured": twice}


def _discarded(report: Report) -> int | None:
    return sum(one["discarded"] for one in report["regions"]["tables"]) if "regions" in report else None


def _nothing_replicated(report: Report) -> str:
    needs_one = any(fault["body"]["kind"] in ("isolate", "region-lag") for fault in report["faults"])
    if needs_one and "regions" in report and not report["regions"]["tables"]:
        return "There was no global table, so no replication was held back."
    return ""


def _of_regions(regions: Regions) -> list[Objective]:
    if not (tables := regions["tables"]):
        return []

    def counted(name: Literal["differing", "unlisted", "wrongly_listed", "unexplained"]) -> str:
        return ", ".join(f"{one[name]:,} of {one['table']}" for one in tables if one[name])

    gone = next(
        (f"{one['table']} was deleted before it was checked." for one in tables if not one["regions"]), ""
    )
    converged: tuple[Verdict, str] = "passed", "Every replica holds the same items."
    if not regions["is_settled"]:
        converged = "failed", "Writes were still on their way a minute after the faults."
    elif differing := counted("differing"):
        converged = "failed", f"The Regions disagree on items: {differing}."
    elif any(one["differing"] is None for one in tables):
        converged = "unknown", gone or "A table was too large to compare, or could not be read."
    discarded = sum(one["discarded"] for one in tables)
    listed: tuple[Verdict, str] = (
        "passed",
        f"Those that were thrown away are listed ({discarded:,}), and no other.",
    )
    if not (regions["is_settled"] and regions["is_complete"]):
        listed = "unknown", "The Regions had not caught up, or the record of requests is incomplete."
    elif unlisted := counted("unlisted"):
        listed = "failed", f"Writes were thrown away, and are not listed: {unlisted}."
    elif wrongly := counted("wrongly_listed"):
        listed = "failed", f"Writes are listed, and were not thrown away: {wrongly}."
    elif unexplained := counted("unexplained"):
        listed = "unknown", f"Writes lost to one that the drill did not see: {unexplained}."
    elif gone:
        listed = "unknown", gone
    return [
        _unmeasured("converged", "The Regions converge", *converged),
        _unmeasured("listed", "Lost writes are listed", *listed),
    ]


def _of_command(command: Command) -> list[Objective]:
    def ended(name: str, status: int | None) -> Objective:
        if status is None:
            return _unmeasured(name, f"The {name}", "unknown", "It did not finish.")
        detail = f"It was ended by signal {-status}." if status < 0 else f"It exited with status {status}."
        return _unmeasured(name, f"The {name}", "failed" if status else "passed", detail)

    found = [ended("command", command["status"])]
    if command["was_stopped"]:
        found = [_unmeasured("command", "The command", "passed", "It outlasted the drill, and was stopped.")]
    return [*found, ended("check", command["check_status"])] if command["has_check"] else found


def _is_unfinished(check: Mapping[str, Any]) -> bool:
    return bool(check["verdict"] == "unknown" or check.get("doubt"))


def _unmeasured(name: str, title: str, verdict: Verdict, detail: str) -> Objective:
    return {
        "name": name,
        "title": title,
        "unit": "",
        "limit": None,
        "measured": None,
        "verdict": verdict,
        "detail": detail,
    }
