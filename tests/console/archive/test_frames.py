import io
import zlib

import pytest

from console.archive import frames
from console.archive.errors import ArchiveError
from console.archive.frames import FrameWriter, read_frames

PAYLOADS = [b"first", b"", b"other", b"third" * 100]


def written(*payloads):
    """The file, and the offset at which each frame starts."""
    target = io.BytesIO()
    writer, starts = FrameWriter(target), []
    for payload in payloads:
        starts.append(target.tell())
        writer.write(payload)
    starts.append(target.tell())
    writer.end()
    return target.getvalue(), starts


def read(data):
    return list(read_frames(io.BytesIO(data)))


def test_payloads_come_back():
    assert read(written(*PAYLOADS)[0]) == PAYLOADS


def test_every_flipped_bit_is_refused_as_damage():
    data, _ = written(*PAYLOADS)
    for bit in range(8 * len(data)):
        damaged = bytearray(data)
        damaged[bit // 8] ^= 1 << bit % 8
        with pytest.raises(ArchiveError, match="damaged"):
            read(damaged)


def test_every_cut_and_any_addition_is_refused():
    data, _ = written(*PAYLOADS)
    for damaged in [*(data[:length] for length in range(len(data))), data + b"\n", data + data]:
        with pytest.raises(ArchiveError, match="damaged"):
            read(damaged)


@pytest.mark.parametrize("order", [(0, 1, 3), (2, 1, 0, 3), (0, 1, 1, 2, 3), (0, 1, 2)])
def test_whole_frames_cannot_be_dropped_moved_or_repeated(order):
    data, starts = written(*PAYLOADS)
    middle = b"".join(data[starts[number] : starts[number + 1]] for number in order)
    with pytest.raises(ArchiveError, match="fails its checksum"):
        read(data[: starts[0]] + middle + data[starts[-1] :])


def test_a_newer_format_is_told_from_damage(monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(frames, "FORMAT", 2)
        data, _ = written(b"new")
    with pytest.raises(ArchiveError, match=r"has format 2, .* Upgrade Ringside"):
        read(data)


def test_a_frame_may_not_unpack_to_more_than_the_limit(monkeypatch):
    payload = bytes(100_000)
    data, _ = written(payload)
    monkeypatch.setattr(frames, "MAX_PAYLOAD_BYTES", 2 * len(zlib.compress(payload, 1)))
    with pytest.raises(ArchiveError, match="too large"):
        read(data)
    with pytest.raises(ArchiveError, match="larger than"):
        written(payload)
