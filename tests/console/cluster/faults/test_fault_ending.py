from datetime import timedelta
from uuid import uuid4

import pytest
from django.utils import timezone

from console.cluster import faults
from console.cluster.models import Fault, Node


@pytest.mark.parametrize(
    ("fault", "goes_on"),
    [
        ({"kind": "crash", "node": "n2", "nodes_hit": ["n2"]}, False),
        ({"kind": "crash", "zone": "a", "nodes_hit": ["n2"]}, False),
        ({"kind": "split", "zone": "b", "nodes_hit": ["n2"]}, False),
        ({"kind": "split", "zone": "a", "nodes_hit": ["n2"]}, True),
        ({"kind": "crash", "zone": "a", "nodes_hit": ["n1", "n2"]}, True),
        ({"kind": "cut", "node": "n1", "nodes_hit": ["n1"], "settings": {"from_zone": "b"}}, False),
        ({"kind": "cut", "node": "n1", "nodes_hit": ["n1"], "settings": {"from_zone": "a"}}, True),
        ({"kind": "error"}, True),
    ],
)
def test_a_fault_ends_when_nothing_is_left_for_it_to_act_on(db, fault, goes_on):
    Node.objects.create(name="n1", zone="a", url="postgresql:///n1", incarnation=uuid4())
    Fault.objects.create(**fault, ends_at=timezone.now() + timedelta(hours=1))
    faults.record_ends()
    assert faults.in_force().exists() == goes_on
