"""Knows by their first bytes the files that are not text, so that a refusal can name the format."""

import re

from console.common.files.errors import FileError

ZIP = b"PK\x03\x04"
BINARY_ION = b"\xe0\x01\x00\xea"

_SAVE = "which Ringside does not read. Save it as .xlsx or CSV"
_CONVERT = "which Ringside does not read. Convert it to JSON Lines or CSV"
_UNPACK = "Unpack it first. Only gzip is unpacked for you"
_OLE = b"\xd0\xcf\x11\xe0"

# The first that fits names the file. A ZIP archive has each member's name before its content.
_FORMATS = {
    ZIP
    + rb".{26}tf(plan|state)": "a binary Terraform plan. Import the output of `terraform show -json` for it",
    ZIP + rb".*(Index/[\w/-]+\.iwa|Index\.zip)": f"an Apple Numbers or other iWork document, {_SAVE}",
    ZIP + rb".*opendocument\.spreadsheet": f"an OpenDocument spreadsheet (.ods), {_SAVE}",
    ZIP + rb".*xl/[\w/]*(workbook|sheet\d+)\.bin": f"a binary Excel workbook (.xlsb), {_SAVE}",
    ZIP + rb".*word/(_rels/)?document": "a Word document",
    ZIP
    + rb".*xl/(_rels|work)": "an Excel workbook. Those are read only as a table's items, and not gzipped. "
    "For anything else, save the sheet as CSV",
    ZIP: f"a ZIP archive. {_UNPACK}",
    _OLE
    + b".*"
    + "EncryptedPackage".encode("utf-16-le"): "an Excel workbook or other Office document with a "
    "password. Save it without one",
    _OLE: f"an Excel 97-2003 workbook (.xls) or other old Office document, {_SAVE}",
    rb".{,3}<\?xml.{,500}microsoft-com:office:spreadsheet": f"an Excel 2003 XML sheet, {_SAVE}",
    BINARY_ION: "in Amazon Ion, which is read only as a table's items",
    rb"PAR[1E][\x00-\x08\x15]": f"in Apache Parquet, {_CONVERT}",
    rb"Obj\x01": f"in Apache Avro, {_CONVERT}",
    rb"ORC(.{,2}\x00|[\x01-\x08\x11])": f"in Apache ORC, {_CONVERT}",
    rb"ARROW1\x00": f"in Apache Arrow (Feather), {_CONVERT}",
    rb"SQLite format 3\x00": f"an SQLite database, {_CONVERT}",
    rb"PGDMP\x01": f"a PostgreSQL dump, {_CONVERT}",
    rb"\x28\xb5\x2f\xfd": f"compressed with Zstandard. {_UNPACK}",
    rb"BZh[1-9]1AY&SY": f"compressed with bzip2. {_UNPACK}",
    rb"\xfd7zXZ\x00": f"compressed with xz. {_UNPACK}",
    rb"7z\xbc\xaf": f"a 7-Zip archive. {_UNPACK}",
    rb"Rar!\x1a": f"a RAR archive. {_UNPACK}",
    rb".{257}ustar(\x0000|  \x00)": f"a tar archive. {_UNPACK}",
    rb"\x1f\x8b": "compressed twice. Unpack it once",
    rb"%PDF-": "a PDF document",
    rb"\x89PNG|\xff\xd8\xff": "an image",
}


def refuse_foreign(head: bytes) -> None:
    for pattern, kind in _FORMATS.items():
        if re.match(pattern, head, re.DOTALL):
            raise FileError(f"The file is {kind}.")
