"""A small design with every kind of index effect, whose units can be worked out by hand."""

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

# 5,000 bytes, of which the local index holds 47.
_NOTE = Entity(
    "Note",
    100_000,
    (
        Attribute("book", size=12),
        Attribute("id", size=15),
        Attribute("author", size=14),
        Attribute("rank", size=10),
        Attribute("title", size=25),
        Attribute("body", "B", 4899),
    ),
)
_INDEXES = (
    IndexDesign("by-author", "global", (Key("author"),)),
    IndexDesign("by-rank", "local", (), (Key("rank"),), "KEYS_ONLY"),
)
NOTES = Design(
    name="Notes",
    tables=(TableDesign("notes", Key("book"), Key("id"), _INDEXES, (_NOTE,)),),
    patterns=(
        Pattern("Open", operation="GetItem", consistent=True),
        Pattern(
            "By author",
            index="by-author",
            key_condition="author = {author}",
            items=(Part(count=10),),
            attributes=("title",),
        ),
        Pattern(
            "By rank",
            index="by-rank",
            key_condition="book = {book}",
            items=(Part(count=4),),
            attributes=("title",),
        ),
        Pattern("Add", operation="PutItem"),
        Pattern(
            "Hand over",
            operation="TransactWriteItems",
            items=(Part(action="update"),),
            attributes=("author", "rank"),
        ),
        Pattern("Remove", operation="DeleteItem"),
        Pattern("Export", operation="Scan", rate=0.0001),
    ),
)
