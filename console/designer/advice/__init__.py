"""Advice on a design. Each piece is priced by estimating the design again with the change made."""

import msgspec

from console.designer.advice import capacity, keys, projections, reads, sizes, templates
from console.designer.advice.findings import Finding, Subject
from console.designer.model.design import Design
from console.designer.model.edits import edited
from console.designer.pricing.estimates import monthly_usd
from storeengine.capacity.prices import Prices
from storeengine.items.types import Document

MAX_ADVICE = 30

_RULES = (
    templates.collisions,
    templates.repeated_keys,
    templates.stray_entities,
    templates.text_numbers,
    reads.scans,
    reads.consistent_global_reads,
    projections.missing_attributes,
    projections.wide_projections,
    projections.unused_indexes,
    keys.crowded_keys,
    capacity.shortfalls,
    sizes.steps,
    sizes.large_collections,
)
_SEVERITIES = ("error", "warning", "saving")


def advise(design: Design, prices: Prices | None = None) -> list[Document]:
    """The gravest first."""
    subjects = [Subject.of(design, position) for position in range(len(design.tables))]
    findings = [each for subject in subjects if subject for rule in _RULES for each in rule(subject)]
    findings.sort(key=lambda finding: _SEVERITIES.index(finding.severity))
    now_usd = monthly_usd(design, prices) if findings else 0
    return [_priced(finding, design, now_usd, prices) for finding in findings[:MAX_ADVICE]]


def _priced(finding: Finding, design: Design, now_usd: float, prices: Prices | None) -> Document:
    before = monthly_usd(edited(design, finding.really), prices) if finding.really else now_usd
    after = monthly_usd(edited(design, finding.edits), prices) if finding.edits else None
    return {
        "kind": finding.kind,
        "severity": finding.severity,
        "title": finding.title,
        "reason": finding.reason,
        "path": finding.path,
        "price": {"before_usd": before, "after_usd": after},
        "fix": {"label": finding.label, "edits": msgspec.to_builtins(finding.edits)}
        if finding.label
        else None,
    }
