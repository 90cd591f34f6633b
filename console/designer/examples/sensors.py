from dataclasses import replace

from console.designer.examples.shorthand import samples
from console.designer.model.design import (
    Attribute,
    Capacity,
    Design,
    Entity,
    IndexDesign,
    Key,
    Part,
    Pattern,
    TableDesign,
)

_SENSOR = Attribute("sensor", size=10, distinct=5000)
_READING = (_SENSOR, Attribute("taken", size=16), Attribute("celsius", "N", 3), Attribute("trace", size=1010))
_ALARM = (replace(_SENSOR, name="source"), *_READING[1:3], Attribute("site", size=8, distinct=400))

_TABLE = TableDesign(
    "sensor-readings",
    Key("sensor"),
    Key("taken"),
    (
        IndexDesign(
            "alarms",
            "global",
            (Key("site"),),
            (Key("taken"),),
            "INCLUDE",
            ("source", "celsius"),
            Capacity(10, 5),
        ),
    ),
    (
        Entity("Reading", 200_000_000, _READING),
        # Under its sensor's own key, an alarm would replace the reading of that minute.
        Entity("Alarm", 2_000_000, _ALARM, {"sensor": "ALARM#{source}"}),
    ),
    (
        *samples(
            "Reading",
            "sensor taken celsius trace",
            ("fridge-1", "2026-05-11T08:00", 3.9, "3.8 3.9 3.9 4.0"),
            ("fridge-1", "2026-05-11T08:01", 4.1, "4.0 4.1 4.1 4.2"),
            ("fridge-2", "2026-05-11T08:00", 2.7, "2.7 2.7 2.6 2.7"),
            ("freezer-1", "2026-05-11T08:00", -18.2, "-18.1 -18.2 -18.2 -18.3"),
        ),
        *samples(
            "Alarm",
            "source taken celsius site",
            ("fridge-1", "2026-05-11T08:02", 8.6, "bakery"),
            ("freezer-1", "2026-05-11T08:01", -9.5, "bakery"),
        ),
    ),
    Capacity(500, 400),
)

_PATTERNS = (
    Pattern("Store a minute's readings", operation="BatchWriteItem", rate=3.4, items=(Part("Reading", 25),)),
    Pattern("Raise an alarm", operation="PutItem", rate=4, items=(Part("Alarm"),)),
    Pattern(
        "Show the latest reading",
        rate=60,
        items=(Part("Reading"),),
        key_condition="sensor = {sensor}",
        descending=True,
        limit=1,
    ),
    Pattern(
        "Chart a sensor's day",
        rate=0.5,
        items=(Part("Reading", 1440),),
        key_condition="sensor = {sensor} AND taken BETWEEN {from} AND {to}",
        attributes=("taken", "celsius"),
        parameters={"from": "2026-05-11", "to": "2026-05-12"},
    ),
    Pattern(
        "List a site's alarms",
        rate=5,
        items=(Part("Alarm", 20),),
        index="alarms",
        key_condition="site = {site} AND taken >= {since}",
        attributes=("source", "taken", "celsius"),
        parameters={"since": "2026-05-11"},
    ),
)

DESIGN = Design(
    name="Cold-store sensors",
    description="A provisioned time series that is mostly written, with a sparse index of alarms.",
    tables=(_TABLE,),
    patterns=tuple(replace(pattern, table=_TABLE.name) for pattern in _PATTERNS),
)
