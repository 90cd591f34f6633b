from storeengine.errors import ValidationError


class FileError(ValidationError):
    """A file cannot be read. The message names the cause and, where there is one, the fix."""


class QuestionError(FileError):
    """A file can be read in more than one way. The option of this name settles it, or the column's type."""

    def __init__(self, message: str, option: str, column: str | None = None) -> None:
        super().__init__(message)
        self.option = option
        self.column = column


def size_in_words(size_bytes: int) -> str:
    """A limit, which is a whole number of some unit."""
    for unit, shift in (("GB", 30), ("MB", 20), ("KB", 10)):
        if size_bytes >> shift and size_bytes % (1 << shift) == 0:
            return f"{size_bytes >> shift} {unit}"
    return f"{size_bytes:,} bytes"
