"""A designed table as a CreateTable request, and back."""

from console.designer.model.design import Capacity, IndexDesign, Key, TableDesign
from storeengine.errors import ValidationError
from storeengine.items.schema import TableDefinition
from storeengine.items.types import Document
from storeengine.operations.plans.leader_only import check_definition
from storeengine.operations.requests.parameters import table_name
from storeengine.operations.tables.definitions import CREATE_TABLE, parse_definition

INDEX_LISTS = {"global": "GlobalSecondaryIndexes", "local": "LocalSecondaryIndexes"}
INDEX_SETTINGS = ("OnDemandThroughput", "WarmThroughput")
TABLE_SETTINGS = (*INDEX_SETTINGS, "DeletionProtectionEnabled", "SSESpecification", "Tags", "Replication")


def create_request(table: TableDesign) -> Document:
    """Everything but the TTL attribute, which CreateTable does not take. `definition_of` checks it."""
    types = {key.name: key.type for key in reversed(key_attributes(table))}
    request: Document = {
        "TableName": table.name,
        "AttributeDefinitions": [
            {"AttributeName": name, "AttributeType": types[name]}
            for name in dict.fromkeys(key.name for key in key_attributes(table))
        ],
        "KeySchema": _key_schema(*keys_of(table)),
        "BillingMode": "PROVISIONED" if table.capacity else "PAY_PER_REQUEST",
        **_throughput(table.capacity),
    }
    for index in table.indexes:
        request.setdefault(INDEX_LISTS[index.kind], []).append(index_request(table, index))
    if table.stream:
        request["StreamSpecification"] = {"StreamEnabled": True, "StreamViewType": table.stream}
    if table.table_class != "STANDARD":
        request["TableClass"] = table.table_class
    return request | _settings(table, table.settings, TABLE_SETTINGS)


def index_request(table: TableDesign, index: IndexDesign) -> Document:
    projection: Document = {"ProjectionType": index.projection}
    if index.projection == "INCLUDE":
        # An INCLUDE of nothing, as while one is being filled in, is what DynamoDB calls KEYS_ONLY.
        included = list(dict.fromkeys(filter(None, index.included)))
        projection = (
            {**projection, "NonKeyAttributes": included} if included else {"ProjectionType": "KEYS_ONLY"}
        )
    request = {
        "IndexName": index.name,
        "KeySchema": _key_schema(*keys_of(table, index)),
        "Projection": projection,
    }
    if index.kind == "local":
        return request
    capacity = table.capacity and (index.capacity or table.capacity)
    return request | _throughput(capacity) | _settings(table, index.settings, INDEX_SETTINGS)


def definition_of(table: TableDesign) -> TableDefinition:
    """The table as the engine would create it. Raises the RequestError that CreateTable would."""
    for name in sorted(table.settings.keys() - TABLE_SETTINGS):
        raise ValidationError(f"A table has no setting {name}. There are: {', '.join(TABLE_SETTINGS)}.")
    types: dict[str, str] = {}
    for key in key_attributes(table):
        if types.setdefault(key.name, key.type) != key.type:
            raise ValidationError(f"The key {key.name} is both of type {types[key.name]} and {key.type}.")
    request = create_request(table)
    name = table_name(table.name)
    CREATE_TABLE.validate(request)
    definition = parse_definition(name, request, 0)
    check_definition(definition)
    return definition


def table_from_request(request: Document) -> TableDesign:
    """Of a CreateTable request, whose shape is checked. Other members than CreateTable's are ignored."""
    CREATE_TABLE.validate(request)
    types = {each["AttributeName"]: each["AttributeType"] for each in request["AttributeDefinitions"]}
    partition, sort = _keys(request, types)
    stream = request.get("StreamSpecification") or {}
    return TableDesign(
        name=request.get("TableName") or "",
        partition_key=partition[0] if partition else Key(),
        sort_key=sort[0] if sort else None,
        indexes=tuple(
            _index(index, types, is_global=kind == "global")
            for kind, member in INDEX_LISTS.items()
            for index in request.get(member) or ()
        ),
        capacity=None if request.get("BillingMode") == "PAY_PER_REQUEST" else _capacity(request),
        table_class=request.get("TableClass") or "STANDARD",
        stream=stream.get("StreamViewType") if stream.get("StreamEnabled") else None,
        settings={name: request[name] for name in TABLE_SETTINGS if request.get(name)},
    )


def keys_of(table: TableDesign, index: IndexDesign | None = None) -> tuple[tuple[Key, ...], tuple[Key, ...]]:
    """The partition and sort attributes of the table or index. A sort key without a name is none."""
    sort = index.sort_keys if index else (table.sort_key,)
    partition = index.partition_keys if index and index.kind == "global" else (table.partition_key,)
    return partition, tuple(key for key in sort if key and key.name)


def key_attributes(table: TableDesign) -> list[Key]:
    """Those of the table, then of each index. One that is shared appears more than once."""
    return [key for index in (None, *table.indexes) for part in keys_of(table, index) for key in part]


def _key_schema(partition: tuple[Key, ...], sort: tuple[Key, ...]) -> list[Document]:
    parts = (("HASH", partition), ("RANGE", sort))
    return [{"AttributeName": key.name, "KeyType": role} for role, keys in parts for key in keys]


def _throughput(capacity: Capacity | None) -> Document:
    if capacity is None:
        return {}
    units = {"ReadCapacityUnits": capacity.read_units, "WriteCapacityUnits": capacity.write_units}
    return {"ProvisionedThroughput": units}


def _settings(table: TableDesign, settings: Document, known: tuple[str, ...]) -> Document:
    """Caps on on-demand units wait, unused, while the table is provisioned."""
    unused = "OnDemandThroughput" if table.capacity else None
    return {name: settings[name] for name in known if name in settings and name != unused}


def _keys(request: Document, types: Document) -> tuple[tuple[Key, ...], tuple[Key, ...]]:
    def having(role: str) -> tuple[Key, ...]:
        names = (each["AttributeName"] for each in request["KeySchema"] if each["KeyType"] == role)
        return tuple(Key(name, types.get(name, "S")) for name in names)

    return having("HASH"), having("RANGE")


def _capacity(request: Document) -> Capacity | None:
    units = request.get("ProvisionedThroughput")
    return Capacity(units["ReadCapacityUnits"], units["WriteCapacityUnits"]) if units else None


def _index(request: Document, types: Document, *, is_global: bool) -> IndexDesign:
    return IndexDesign(
        request["IndexName"],
        "global" if is_global else "local",
        *_keys(request, types),
        projection=request["Projection"].get("ProjectionType") or "ALL",
        included=tuple(request["Projection"].get("NonKeyAttributes") or ()),
        capacity=_capacity(request) if is_global else None,
        settings={name: request[name] for name in INDEX_SETTINGS if is_global and request.get(name)},
    )
