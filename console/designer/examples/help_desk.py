from console.designer.examples.shorthand import samples
from console.designer.model.design import (
    Attribute,
    Design,
    Entity,
    IndexDesign,
    Key,
    Part,
    Pattern,
    TableDesign,
)

_TICKETS = TableDesign(
    "desk-tickets",
    Key("company"),
    Key("ticket"),
    (
        IndexDesign("by-update", "local", (Key("company"),), (Key("updated"),), "KEYS_ONLY"),
        IndexDesign(
            "by-agent", "global", (Key("agent"),), (Key("updated"),), "INCLUDE", ("subject", "state")
        ),
        IndexDesign("by-state", "global", (Key("state"),), (Key("updated"),)),
    ),
    (
        Entity(
            "Ticket",
            3_000_000,
            (
                Attribute("company", size=10, distinct=2500),
                Attribute("ticket", size=10),
                Attribute("updated", size=16),
                Attribute("agent", size=8, distinct=900),
                Attribute("state", size=6, distinct=3),
                Attribute("subject", size=60),
                Attribute("body", size=2400),
            ),
            largest_collection=400_000,
        ),
    ),
    samples(
        "Ticket",
        "company ticket updated agent state subject body",
        (
            "northwick",
            "t-301",
            "2026-06-01T10:20",
            "priya",
            "open",
            "Invoice is missing",
            "May's never came.",
        ),
        (
            "northwick",
            "t-302",
            "2026-05-28T16:02",
            "tomas",
            "closed",
            "Cannot sign in",
            "The link has expired.",
        ),
        ("oakhurst", "t-303", "2026-06-02T08:45", "priya", "open", "Export is slow", "It takes ten minutes."),
    ),
)

_REPLIES = TableDesign(
    "desk-replies",
    Key("ticket"),
    Key("number", "N"),
    entities=(
        Entity(
            "Reply",
            15_000_000,
            (
                Attribute("ticket", size=10, distinct=3_000_000),
                Attribute("number", "N", 2),
                Attribute("author", size=8),
                Attribute("text", size=700),
            ),
        ),
    ),
    samples=samples(
        "Reply",
        "ticket number author text",
        ("t-301", 1, "priya", "I have sent it again."),
        ("t-301", 2, "customer", "Still nothing, sorry."),
        ("t-302", 1, "tomas", "Here is a new link."),
    ),
    stream="NEW_IMAGE",
)

_TICKET = (Part("Ticket"),)
_PATTERNS = (
    Pattern("Open a ticket", _TICKETS.name, "PutItem", 2, _TICKET),
    Pattern("Show a ticket", _TICKETS.name, "GetItem", 50, _TICKET, consistent=True),
    Pattern(
        "Close a ticket",
        _TICKETS.name,
        "UpdateItem",
        2,
        _TICKET,
        attributes=("state", "updated"),
        parameters={"state": "closed", "updated": "2026-06-03T09:00"},
    ),
    Pattern(
        "List a company's latest tickets",
        _TICKETS.name,
        rate=20,
        items=(Part("Ticket", 25),),
        index="by-update",
        key_condition="company = {company}",
        limit=25,
        descending=True,
        consistent=True,
        attributes=("ticket", "subject", "state"),
    ),
    Pattern(
        "List an agent's open tickets",
        _TICKETS.name,
        rate=30,
        items=(Part("Ticket", 60),),
        index="by-agent",
        key_condition="agent = {agent}",
        filter='state = "open"',
        attributes=("ticket", "subject"),
    ),
    Pattern("Reply", _REPLIES.name, "PutItem", 10, (Part("Reply"),)),
    Pattern(
        "Show a ticket's replies",
        _REPLIES.name,
        "Query",
        50,
        (Part("Reply", 5),),
        key_condition="ticket = {ticket}",
    ),
)

DESIGN = Design(
    name="Help desk",
    description="Tickets and replies in two tables, with a local index that fetches and an index to spare.",
    tables=(_TICKETS, _REPLIES),
    patterns=_PATTERNS,
)
