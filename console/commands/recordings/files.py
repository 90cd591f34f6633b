from pathlib import Path

from console.common.files.errors import FileError
from console.traffic.recordings.files.format import MAX_FILE_BYTES, RecordingFile, read


def read_recording(path: Path) -> RecordingFile:
    """Raises a FileError that names the file."""
    try:
        with path.open("rb") as file:
            return read(file.read(MAX_FILE_BYTES + 1))
    except OSError as error:
        raise FileError(f"{path}: {error.strerror}.") from None
    except FileError as error:
        raise FileError(f"{path}: {error.message}") from None
