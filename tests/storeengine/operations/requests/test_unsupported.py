import botocore.session
import pytest

from storeengine.errors import GlobalTableNotFoundError, UnknownOperationError, ValidationError
from storeengine.operations.dispatch import OPERATIONS
from storeengine.operations.requests import unsupported
from tests.support.dynamodb import table_request


@pytest.fixture(scope="module")
def models():
    session = botocore.session.get_session()
    return [session.get_service_model(service) for service in ("dynamodb", "dynamodbstreams")]


def test_every_operation_is_served_or_refused(models):
    assert sorted([*OPERATIONS, *unsupported.OPERATIONS]) == sorted(
        name for model in models for name in model.operation_names
    )


@pytest.mark.parametrize("operation", OPERATIONS)
def test_no_parameter_is_ignored(models, operation):
    known = {"TableName", *OPERATIONS[operation].shape.members, *unsupported.PARAMETERS.get(operation, ())}
    [model] = (model for model in models if operation in model.operation_names)
    assert set(model.operation_model(operation).input_shape.members) <= known


async def test_operation_is_refused_by_name(call):
    with pytest.raises(UnknownOperationError, match="does not support the ImportTable operation"):
        await call("ImportTable")


async def test_a_global_table_of_the_old_version_is_neither_found_nor_extended(call):
    def update(verb):
        return call(
            "UpdateGlobalTable", GlobalTableName="simple", ReplicaUpdates=[{verb: {"RegionName": "b"}}]
        )

    with pytest.raises(GlobalTableNotFoundError, match="name: 'simple' does not exist"):
        await update("Delete")
    with pytest.raises(ValidationError, match="is not supported"):
        await update("Create")


async def test_parameter_is_refused_by_name(call):
    with pytest.raises(ValidationError, match="VectorIndexes parameter of CreateTable"):
        await call("CreateTable", **table_request("new", pk="S"), VectorIndexes=[{}])
    with pytest.raises(ValidationError, match="VectorIndexUpdates parameter of UpdateTable"):
        await call("UpdateTable", TableName="simple", VectorIndexUpdates=[{}])


async def test_spelled_out_defaults_are_accepted(backend, call):
    defaults = {
        "Tags": [],
        "DeletionProtectionEnabled": False,
        "StreamSpecification": {"StreamEnabled": False},
    }
    await call("CreateTable", **table_request("new", pk="S"), **defaults)
    assert "new" in backend.tables
