"""An `api` process's copy of the faults on requests. Only the endpoint's injector consults it."""

from collections.abc import Iterable
from dataclasses import replace
from datetime import timedelta

from django.conf import settings
from django.db.models import Case, F, Value, When
from django.db.models.functions import Least
from django.utils import timezone

from console.cluster.client.link_faults import LinkFaults
from console.cluster.fault_kinds import Family
from console.cluster.models import Fault
from console.common.database import in_control_database
from storeengine import regions
from storeengine.errors import UnavailableError
from storeengine.faults.injector import OUTAGE, Injector
from storeengine.faults.rules import Rule
from storeengine.wire.fault_rules import rule_of

_CLAIM_TIME = timedelta(seconds=1)


class ApiFaults:
    """The injector's FaultSource."""

    def __init__(self, loader: LinkFaults) -> None:
        self.injector = Injector(self)
        self._loader = loader
        self._faults: dict[int, Fault] = {}
        self._can_claim = True
        loader.listeners.append(self._load)

    def _load(self, faults: Iterable[Fault]) -> None:
        self._faults = {one.id: one for one in faults if one.family is Family.API or one.kind == OUTAGE}
        self.injector.set_rules(_rule(fault) for fault in self._faults.values() if fault.remaining != 0)
        self._can_claim = True

    def is_in_force(self, rule: Rule) -> bool:
        return rule.id in self._faults and self._loader.is_in_force(self._faults[rule.id])

    async def claim(self, rule: Rule) -> bool:
        if not self._can_claim:
            raise UnavailableError("The control database is unavailable.")
        unspent = Fault.objects.filter(id=rule.id, remaining__gt=0)
        last_served_at = Least(
            "ends_at", Value(timezone.now() + timedelta(seconds=rule.delay_s) + _CLAIM_TIME)
        )
        ends_at = Case(When(remaining=1, then=last_served_at), default="ends_at")
        try:
            return bool(
                await in_control_database(unspent.update, remaining=F("remaining") - 1, ends_at=ends_at)
            )
        except UnavailableError:
            # Until a load succeeds. A frozen database would otherwise hold up every matching request.
            self._can_claim = False
            raise


def _rule(fault: Fault) -> Rule:
    rule = Rule(fault.id, OUTAGE) if fault.kind == OUTAGE else rule_of(fault.id, fault.kind, fault.body)
    name = fault.settings.get("region")
    region = regions.HOME if name == settings.RINGSIDE_REGION else name
    return replace(rule, sandbox=fault.sandbox, region=region)
