"""What the log still knows of the requests and the patterns that a table's history names."""

from collections.abc import Collection

from console.traffic.log.models import RequestRecord
from console.traffic.log.reading import stored_patterns
from console.traffic.model.patterns import Pattern


def look_up(request_ids: Collection[str], digests: Collection[str]) -> tuple[set[str], dict[str, str]]:
    logged = RequestRecord.objects.filter(request_id__in=request_ids).values_list("request_id", flat=True)
    return set(logged), {digest: _in_words(one) for digest, one in stored_patterns(digests).items()}


def _in_words(pattern: Pattern) -> str:
    clauses = (
        (part.key_in_words, part.update, part.condition and f"if {part.condition}") for part in pattern.parts
    )
    return "; ".join(dict.fromkeys(" · ".join(filter(None, one)) for one in clauses))
