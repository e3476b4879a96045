"""Writes a test case with one chosen fault, in the form of a finding that `reprise run` accepts."""

import ctypes
import struct
from pathlib import Path

# reprise_action and the sites, from agents/abi/abi.h.
KILL = 1
SHORT_WRITE, FAIL_FSYNC = 3, 4
TRUNCATE_FILE, CORRUPT_FILE, JUMP_CLOCK = 9, 10, 11
DROP, DELAY, DUPLICATE, REORDER, CORRUPT, PARTITION = range(12, 18)
ONE_WAY, GROUPS, POWER_CUT, PAUSE, DELAY_RESTART, FAIL_IOCTL, KILL_VCPU = range(18, 25)
WRITE = 3 << 48 | 0
FSYNC = 3 << 48 | 2
PACKET = 3 << 48 | 6
KVM_IOCTL = 3 << 48 | 7
GETUID = 1 << 48 | 102
GETPPID = 1 << 48 | 110

HEADER = struct.Struct("<8sQQQ")


def _varint(value: int) -> bytes:
    return bytes([value]) if value < 128 else bytes([value & 127 | 128]) + _varint(value >> 7)


def _message(*fields: int | bytes) -> bytes:
    """Protobuf, with the fields numbered from 1."""
    return b"".join(
        _varint(number << 3) + _varint(value % 2**64)
        if isinstance(value, int)
        else _varint(number << 3 | 2) + _varint(len(value)) + value
        for number, value in enumerate(fields, 1)
    )


def _sealed(record: bytes) -> bytes:
    xxh64 = ctypes.CDLL("libxxhash.so.0").XXH64
    xxh64.argtypes = [ctypes.c_char_p, ctypes.c_size_t, ctypes.c_uint64]
    xxh64.restype = ctypes.c_uint64
    return HEADER.pack(b"RPRSFIND", 1, len(record), xxh64(record, len(record), 0)) + record


def write_case(folder: Path, data: bytes, action: int, site: int, hit: int, value: int = 0) -> Path:
    folder.mkdir()
    record = _message(_message(data, _message(action, site, hit, value)))
    (folder / "record").write_bytes(_sealed(record))
    (folder / "finding.json").write_text("{}")
    return folder


def add_fault(finding: Path, action: int, site: int, hit: int, value: int = 0):
    """To a finding with no input. Protobuf merges a message that is appended to another."""
    record = (finding / "record").read_bytes()[HEADER.size :]
    more = _message(_message(b"", _message(action, site, hit, value)))
    (finding / "record").write_bytes(_sealed(record + more))
