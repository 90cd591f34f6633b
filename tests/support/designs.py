"""A small design to vary."""

from dataclasses import replace

from console.designer.model.design import (
    Attribute,
    Design,
    Entity,
    IndexDesign,
    Key,
    Pattern,
    Sample,
    TableDesign,
)

ATTRIBUTES = (
    Attribute("owner", distinct=5000),
    Attribute("id"),
    Attribute("topic", distinct=500),
    Attribute("stars", "N", 3),
    Attribute("title", size=30),
    Attribute("body", size=1500),
)
NOTE = Entity("Note", 100_000, ATTRIBUTES, {"PK": "OWNER#{owner}", "SK": "NOTE#{id}"})
BY_TOPIC = IndexDesign("by-topic", "global", (Key("topic"),), (Key("stars", "N"),))
BY_STARS = IndexDesign("by-stars", "local", (), (Key("stars", "N"),), "KEYS_ONLY")
OF_OWNER = Pattern("Of an owner", key_condition='PK = "OWNER#{owner}"')
ON_TOPIC = Pattern("On a topic", index="by-topic", key_condition="topic = {topic}")
ADD = Pattern("Add", operation="PutItem", rate=10)


def note(owner, number, stars, topic=None):
    texts = {"owner": owner, "id": str(number), "title": f"Note {number}", "body": "...", "topic": topic}
    return Sample(
        "Note", {name: {"S": text} for name, text in texts.items() if text} | {"stars": {"N": str(stars)}}
    )


NOTES = TableDesign(
    "notes",
    Key("PK"),
    Key("SK"),
    entities=(NOTE,),
    samples=(note("ann", 1, 10, "bees"), note("bob", 2, 9, "bees"), note("ann", 3, 2)),
)


def notes(*patterns, **table):
    return Design(name="Notes", tables=(replace(NOTES, **table),), patterns=patterns)
