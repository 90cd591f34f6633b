import pytest

from console.traffic.model.templates import template_of

IDS = [
    "1042",
    "abcdefab-1234-4abc-8def-abcdefabcdef",
    "01HZX3K9QWERTY8N5B7M2C4V6A",
    "01hzx3k9qwerty8n5b7m2c4v6a",
    "2027-01-02",
    "2027-01-02T10:00:00.123Z",
    "mary-jane_o@example.com",
    "alice",
    "V1StGXR8_Z5jdHi6B-myT",
    "cus_NffrFeUfNV2Hib",
    "müller",
]


@pytest.mark.parametrize(
    "template",
    [
        "{}",
        "ORDER#{}",
        "order#{}",
        "#METADATA#{}",
        "USER#{}#ORDER#{}",
        "USER#{}#PROFILE",
        "ORDER#{}#{}",
        "USER#{}#ORDER#",
        "user#{}#profile",
        "USER#{}#Metadata",
        "user:{}",
        "USER|{}",
        "$shop#customerid_{}",
        "$shop#customer_id_{}#created_at_{}",
        "$order_1#status_{}#orderid_{}",
    ],
)
def test_a_template_is_found_whatever_the_ids_look_like(template):
    assert {template_of("SK", template.replace("{}", one)) for one in IDS} == {template}


@pytest.mark.parametrize(
    ("attribute", "text", "template"),
    [("SK", "PROFILE", "PROFILE"), ("GSI1SK", "META", "META"), ("currency", "USD", "{}"), ("PK", "DE", "{}")],
)
def test_a_bare_word_names_an_entity_only_in_a_shared_sort_key(attribute, text, template):
    assert template_of(attribute, text) == template


def test_the_usual_names_of_entities_need_no_capitals():
    assert [template_of("sk", text) for text in ("profile", "Settings", "bob")] == [
        "profile",
        "Settings",
        "{}",
    ]
