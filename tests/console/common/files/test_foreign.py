import bz2
import gzip
import lzma

import pytest

from console.common.files.errors import FileError
from console.designer.formats.reading import read_design
from tests.support.item_files import read
from tests.support.workbooks import zipped

FILES = {
    "Parquet": b"PAR1\x15\x04\x15",
    "Avro": b"Obj\x01\x04\x14avro.codec",
    r"\.xls\)": b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1",
    "password": b"\xd0\xcf\x11\xe0\xa1" + "EncryptedPackage".encode("utf-16-le"),
    r"\.xlsb": zipped({"xl/workbook.bin": ""}),
    r"\.ods": zipped({"mimetypeapplication/vnd.oasis.opendocument.spreadsheet": ""}),
    "Numbers": zipped({"Index/Document.iwa": ""}),
    "binary Terraform plan": zipped({"tfplan": "", "tfstate": ""}),
    "ZIP archive": zipped({"items.csv": "id\na"}),
    "not gzipped": gzip.compress(zipped({"xl/workbook.xml": ""})),
    "Zstandard": b"\x28\xb5\x2f\xfd\x00",
    "bzip2": bz2.compress(b"id\na"),
    "xz": lzma.compress(b"id\na"),
}


@pytest.mark.parametrize("name", FILES)
def test_a_format_that_is_not_read_is_refused_by_its_name(name):
    with pytest.raises(FileError, match=name):
        read(FILES[name])
    with pytest.raises(FileError, match=name):
        read_design(FILES[name], "file")


@pytest.mark.parametrize("column", ["PAR1", "ORC", "Obj", "ARROW1", "BZh9"])
def test_a_column_named_like_a_format_is_csv(column):
    assert read(f"{column},id\nx,a\n") == [{column: {"S": "x"}, "id": {"S": "a"}}]
