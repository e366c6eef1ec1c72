#!/usr/bin/env python3
"""Prints the records of every run that has the audit-feed sink, one a line, without nanomsg."""

import asyncio
import contextlib
import os
import signal
import struct
import sys
from pathlib import Path

I_AM_SUB = b"\0SP\0\0\x21\0\0"
I_AM_PUB = b"\0SP\0\0\x20\0\0"
FRAME = struct.Struct(">BQ")  # 1, and the length of the record


def feed_directory() -> Path:
    state = Path(os.environ.get("XDG_STATE_HOME", ""))
    return (state if state.is_absolute() else Path.home() / ".local/state") / "warden/feed"


async def follow_run(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
    with contextlib.closing(writer), contextlib.suppress(EOFError, ConnectionError):
        writer.write(I_AM_SUB)
        if await reader.readexactly(len(I_AM_PUB)) != I_AM_PUB:
            return
        while True:
            _, length = FRAME.unpack(await reader.readexactly(FRAME.size))
            sys.stdout.buffer.write(await reader.readexactly(length) + b"\n")
            sys.stdout.buffer.flush()


async def main() -> None:
    os.umask(0o077)
    feed_directory().mkdir(parents=True, exist_ok=True)
    os.chdir(feed_directory())  # a socket's whole path could be over the limit of 107 bytes
    stop = asyncio.Event()
    for number in (signal.SIGINT, signal.SIGTERM):
        asyncio.get_running_loop().add_signal_handler(number, stop.set)

    # Runs see the socket only once it has its final name, by when it takes connections.
    draft = Path(f"{os.getpid()}.new")
    server = await asyncio.start_unix_server(follow_run, draft)
    socket = draft.rename(draft.with_suffix(".ipc"))
    await stop.wait()
    socket.unlink()
    server.close()


if __name__ == "__main__":
    asyncio.run(main())
