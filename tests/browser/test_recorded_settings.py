"""What deployment tools set on a table, as its pages show it."""

import pytest
from playwright.sync_api import expect

from tests.support.policies import POLICY
from tests.support.tables import rest_table

pytestmark = pytest.mark.long

SETTINGS = {
    "BillingMode": "PROVISIONED",
    "ProvisionedThroughput": {"ReadCapacityUnits": 5, "WriteCapacityUnits": 5},
    "SSESpecification": {"Enabled": True},
    "ResourcePolicy": POLICY,
}


def test_the_pages_show_and_keep_what_aws_clients_set(cluster, sign_in):
    client = cluster.client(service="application-autoscaling")
    with rest_table(cluster, id="S", **SETTINGS) as table:
        cluster.client().update_contributor_insights(TableName=table.name, ContributorInsightsAction="ENABLE")
        resource = {"ServiceNamespace": "dynamodb", "ResourceId": f"table/{table.name}"}
        reads, writes = (
            resource | {"ScalableDimension": f"dynamodb:table:{side}CapacityUnits"}
            for side in ("Read", "Write")
        )
        for lane in (reads, writes):
            client.register_scalable_target(MinCapacity=5, MaxCapacity=50_000, **lane)
        metric = {"PredefinedMetricType": "DynamoDBWriteCapacityUtilization"}
        tracking = {"TargetValue": 12.5, "ScaleInCooldown": 60, "PredefinedMetricSpecification": metric}
        client.put_scaling_policy(
            PolicyName="mine", TargetTrackingScalingPolicyConfiguration=tracking, **writes
        )

        page = sign_in(cluster, f"/tables/{table.name}/overview/")
        card = page.get_by_role("region", name="Recorded, not enforced")
        card.get_by_text("Show the policy").click()
        for words in (
            "alias/aws/dynamodb",
            "ACCESSED_AND_THROTTLED_KEYS",
            "60 s after scaling in",
            "NoScans",
        ):
            expect(card.get_by_text(words)).to_be_visible()

        page.goto(f"{cluster.url}/tables/{table.name}/cost/")
        page.get_by_label("reads: Most").fill("80")
        page.get_by_role("button", name="Save auto scaling").click()
        expect(page.locator("#toasts")).to_contain_text("Auto scaling is on")
        saved = cluster.rest("GET", f"tables/{table.name}/scaling/")[1]["policies"]
        assert [(one["max_units"], one["target_percent"]) for one in saved] == [(80, None), (50_000, 12.5)]
