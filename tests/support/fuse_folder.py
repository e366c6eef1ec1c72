"""A FUSE file system with one folder in it, which stands for a network mount. It needs root."""

import contextlib
import ctypes
import errno
import os
import stat
import struct
import threading
from pathlib import Path

LOOKUP, FORGET, GETATTR, STATFS, INIT, OPENDIR, READDIR, BATCH_FORGET = 1, 2, 3, 17, 26, 27, 28, 42
HEADER = struct.Struct("IIQQIIII")
CACHED_SECONDS = 3600
MNT_DETACH = 2


def attributes(node):
    return struct.pack("Q52xII20x", node, stat.S_IFDIR | 0o777, 2)


def reply_to(opcode, node, body):
    """The reply's bytes, or an errno."""
    if opcode == LOOKUP:
        entry = struct.pack("Q8xQQ8x", 2, CACHED_SECONDS, CACHED_SECONDS) + attributes(2)
        return entry if (node, body) == (1, b"folder\0") else errno.ENOENT
    return {
        INIT: struct.pack("II56x", 7, 31),
        GETATTR: struct.pack("Q8x", CACHED_SECONDS) + attributes(node),
        STATFS: bytes(80),
        OPENDIR: bytes(16),
        READDIR: b"",
    }.get(opcode, errno.ENOSYS)


def serve(device, callers):
    with contextlib.suppress(OSError):  # the mount is gone
        while request := os.read(device, 1 << 16):
            _, opcode, unique, node, _, _, pid, _ = HEADER.unpack_from(request)
            if opcode in (FORGET, BATCH_FORGET):
                continue
            with contextlib.suppress(OSError):
                callers.add(Path(f"/proc/{pid}/comm").read_text().strip())
            reply = reply_to(opcode, node, request[HEADER.size :])
            error, data = (-reply, b"") if isinstance(reply, int) else (0, reply)
            os.write(device, struct.pack("IiQ", 16 + len(data), error, unique) + data)
    os.close(device)


@contextlib.contextmanager
def fuse_folder(point):
    """Serves `point`/folder. Yields the names of the programs that have made a request."""
    libc, callers = ctypes.CDLL(None), set()
    device = os.open("/dev/fuse", os.O_RDWR)
    options = f"fd={device},rootmode=40000,user_id=0,group_id=0,allow_other"
    assert libc.mount(b"test", bytes(point), b"fuse", 0, options.encode()) == 0
    threading.Thread(target=serve, args=(device, callers), daemon=True).start()
    try:
        yield callers
    finally:
        libc.umount2(bytes(point), MNT_DETACH)
