"""The cluster in one word, and the reason in one line: the same on every page, in REST and in commands."""

from storeengine.items.types import Document

WITHOUT = {
    "api": "No api process is running, so DynamoDB and SQS clients are not served.",
    "engine": "No engine process is running, so a failed leader is not replaced.",
    "worker": "No worker process is running, so refills, expiry, backups and other jobs wait.",
}
TO_REBUILD = "An admin can rebuild them, under Cluster > Ranges or with `ringside rebuild`."


def judge(report: Document) -> Document:
    """`report` is from `console.cluster.health.report`, with `processes` and `lost_ranges`."""
    range_count, short_count = len(report["ranges"]), report["under_replicated"]
    lost = report["lost_ranges"]
    idle = [zone["name"] for zone in report["zones"] if not zone["works"]]
    lossy = [node["name"] for node in report["nodes"] if node.get("lost_calls")]
    causes = [
        *(words for role, words in WITHOUT.items() if not report["processes"][role]),
        *([f"Zone{'s' * (len(idle) > 1)} {listed(idle)} cannot reach a majority."] if idle else []),
        *_nodes_that_are(report, "down", "suspect"),
        *damage(report),
        *([f"Calls to {listed(lossy)} are being lost."] if lossy else []),
        *(["The disk is full, so writes are refused."] if report["full_disk"] else []),
        *([f"Most disks of {len(lost)} range{'s' * (len(lost) > 1)} are lost. {TO_REBUILD}"] if lost else []),
    ]
    if report["unavailable"]:
        return _say(
            "unavailable", *causes, f"{report['unavailable']} of {range_count} ranges cannot take writes."
        )
    if not report["processes"]["api"]:
        return _say("unavailable", *causes)
    if short_count:
        short = f"{short_count} {'is' if short_count == 1 else 'are'} short of a replica"
        return _say("degraded", *causes, f"Every range serves requests; {short}.")
    if causes:
        return _say("degraded", *causes, "Every range serves requests.")
    if moving := _nodes_that_are(report, "joining", "leaving"):
        return _say("healthy", *moving, f"All {range_count} ranges are fully replicated.")
    return _say("healthy", f"Every node is live, and all {range_count} ranges are fully replicated.")


def damage(report: Document) -> list[str]:
    names = [node["name"] for node in report["nodes"] if node.get("damaged_ranges")]
    return [f"Rows on {listed(names)} are damaged, and wait for a good copy."] if names else []


def lost_ranges(report: Document) -> list[int]:
    def is_lost(replicas: list[Document]) -> bool:
        members = [one for one in replicas if one["role"] != "newcomer"]
        return 2 * sum(one["state"] != "lost" for one in members) <= len(members)

    return [one["id"] for one in report["ranges"] if is_lost(one["replicas"])]


def listed(names: list[str]) -> str:
    return " and ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))


def _nodes_that_are(report: Document, *states: str) -> list[str]:
    named = {state: [node["name"] for node in report["nodes"] if node["state"] == state] for state in states}
    return [
        f"{listed(names)} {'is' if len(names) == 1 else 'are'} {state}."
        for state, names in named.items()
        if names
    ]


def _say(state: str, *sentences: str) -> Document:
    return {"state": state, "reason": " ".join(sentences)}
