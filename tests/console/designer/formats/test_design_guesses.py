"""A design file is never read in a way that loses or changes part of it."""

import json

import pytest

from console.common.files.errors import FileError
from console.designer.formats.reading import read_design

TABLE = json.dumps(
    {
        "Type": "AWS::Serverless::SimpleTable",
        "Properties": {"PrimaryKey": {"Name": "ключ", "Type": "String"}},
    },
    ensure_ascii=False,
)
OTHER = TABLE.replace("ключ", "id")


def test_a_code_page_has_to_be_named():
    data = f"Resources:\n  Orders: {TABLE}\n".encode("cp1251")
    with pytest.raises(FileError, match="Line 2 is not utf-8"):
        read_design(data, "template.yaml")
    [table] = read_design(data, "template.yaml", "cp1251")[0].tables
    assert table.partition_key.name == "ключ"


@pytest.mark.parametrize(
    "layout", ["Resources:\n  Orders: %s\n  Orders: %s\n", '{"Resources": {"Orders": %s, "Orders": %s}}']
)
def test_a_resource_whose_name_is_used_again_is_not_dropped(layout):
    with pytest.raises(FileError, match="is given twice"):
        read_design((layout % (TABLE, OTHER)).encode(), "template")
    assert len(read_design((layout % (TABLE, TABLE)).encode(), "template")[0].tables) == 1
