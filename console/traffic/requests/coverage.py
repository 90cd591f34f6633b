"""How much of the current sandbox's traffic the log holds, and so why a record may be missing."""

from datetime import UTC, datetime

from django.conf import settings
from django.db.models import Min
from msgspec import Struct, json

from console.traffic.log.models import RequestRecord
from console.traffic.log.thinning import RECORDS_KEPT_S
from console.traffic.patterns import windows
from console.traffic.requests.search import REQUEST_ID
from storeengine.items.types import Document


class _Counts(Struct):
    """The little of `Counts` that is needed here."""

    calls: int = 0
    recorded: int = 0


def coverage() -> Document:
    samples = map(json.Decoder(_Counts).decode, windows.recent_samples().values_list("counts", flat=True))
    calls = recorded = 0
    for counts in samples:
        calls, recorded = calls + counts.calls, recorded + counts.recorded
    oldest_at = RequestRecord.objects.aggregate(at=Min("at"))["at"]
    return {
        "seconds": windows.DEFAULT_S,
        "calls": calls,
        "recorded": recorded,
        "left_out": calls - recorded,
        "oldest_at": None if oldest_at is None else datetime.fromtimestamp(oldest_at, UTC),
        "max_records": settings.RINGSIDE_REQUEST_RECORDS,
        "max_age_s": RECORDS_KEPT_S,
    }


def absence(request_id: str, *, sees_other_sandboxes: bool) -> Document:
    """Why there is no such record. `sandbox` is the one that has it, if that may be told."""
    if not REQUEST_ID.fullmatch(request_id):
        words = "That is not a request id. An id is the 32 hexadecimal digits of a reply's x-amzn-RequestId."
        return {"detail": words, "reasons": [], "sandbox": None}
    if sees_other_sandboxes:
        elsewhere = RequestRecord.everywhere.filter(request_id=request_id.upper())
        for sandbox in elsewhere.values_list("sandbox", flat=True)[:1]:
            place = f"sandbox {sandbox}" if sandbox else "the default sandbox"
            return {"detail": f"That request was made in {place}.", "reasons": [], "sandbox": sandbox}
    known = coverage()
    reasons = [
        "It may be too new: a record takes up to 3 seconds, and waits while the control database is down."
    ]
    if known["left_out"]:
        share = f"{known['left_out']:,} of the last hour's {known['calls']:,} requests"
        reasons.append(f"It may have been left out under load, as {share} were.")
    else:
        reasons.append("It may have been left out under load, but not within the last hour.")
    bounds = f"the log keeps {known['max_records']:,} records for up to {RECORDS_KEPT_S // 3600} hours"
    reasons.append(f"It may have been dropped: {bounds}.")
    where = "a sandbox that has been deleted" if sees_other_sandboxes else "another sandbox"
    reasons.append(f"It may have been made in {where}, or on another cluster.")
    detail = " ".join(["There is no record of that request.", *reasons])
    return {"detail": detail, "reasons": reasons, "sandbox": None}
