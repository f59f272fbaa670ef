"""Sites on loopback addresses. The first part of a path says what they do wrong."""

import asyncio
import gzip
import random
import socket
import struct
import time
from contextlib import suppress

FAULTS = [
    "none",
    "same",
    "refuse",
    "error",
    "hang",
    "drip",
    "reset",
    "cut",
    "garbage",
    "loop",
    "endless",
    "swell",
    "headers",
    "deep",
]
SWELLING = gzip.compress(b" " * (80 << 20))
PAGES = 200
OVERSIZED = ("endless", "swell")
# When each body that runs into the size limit was asked for, by the monotonic clock.
oversized_requests: list[float] = []


def response(status: int, body: bytes = b"", headers: str = "") -> bytes:
    head = f"HTTP/1.1 {status} X\r\nContent-Length: {len(body)}\r\n{headers}\r\n"
    return head.encode() + body


def feed() -> bytes:
    """It gains a post every half minute."""
    latest = int(time.time() / 30)
    items = (
        f"<item><guid>{n}</guid><description>{'word ' * 200}</description></item>"
        for n in range(latest, latest - 10, -1)
    )
    return f"<rss><channel>{''.join(items)}</channel></rss>".encode()


def whole_response(fault: str, path: str) -> bytes:
    match fault:
        case "same":
            return response(200, b"<rss><channel/></rss>", 'ETag: "1"\r\n')
        case "refuse":
            return response(429, headers="Retry-After: 1\r\n")
        case "error":
            return response(500)
        case "garbage":
            return random.randbytes(2000) + b"\r\n\r\n"
        case "loop":
            return response(302, headers=f"Location: {path}x\r\n")
        case "swell":
            return response(200, SWELLING, "Content-Encoding: gzip\r\n")
        case "headers":
            return response(200, headers=f"X-Padding: {'a' * 500_000}\r\n")
        case "deep":
            return response(200, b"<rss>" + b"<x>" * 100_000)
        case "hook":
            return response(random.choices([204, 500], [20, 1])[0])
        case "page":
            links = [f"/page/{random.randrange(PAGES)}" for _ in range(10)]
            links.append(f"/{random.choice(['error', 'reset', 'garbage'])}/page")
            page = "".join(f"<a href={link}>" for link in links)
            return response(200, page.encode(), "Content-Type: text/html\r\n")
        case "none":
            return response(200, feed())
        case _:
            return response(404)


async def answer(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> bool:
    """Says whether the connection can take another request."""
    head = (await reader.readuntil(b"\r\n\r\n")).decode().lower()
    _, _, length = head.partition("content-length: ")
    await reader.readexactly(int(length.split()[0]) if length else 0)
    path = head.split()[1]
    fault = path.split("/")[1]
    if fault in OVERSIZED:
        oversized_requests.append(time.monotonic())
    match fault:
        case "hang":
            await reader.read()
        case "reset":
            at_once = struct.pack("ii", 1, 0)
            writer.get_extra_info("socket").setsockopt(
                socket.SOL_SOCKET, socket.SO_LINGER, at_once
            )
        case "cut":
            writer.write(response(200, feed())[:-500])
        case "drip" | "endless":
            writer.write(b"HTTP/1.1 200 OK\r\n\r\n")
            while True:
                writer.write(b" " if fault == "drip" else b" " * (1 << 20))
                await writer.drain()
                await asyncio.sleep(0.5 if fault == "drip" else 0)
        case _:
            writer.write(whole_response(fault, path))
            await writer.drain()
            return True
    return False


async def serve(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
    # The end of the run cancels the answers that never finish.
    with suppress(ConnectionError, asyncio.IncompleteReadError, asyncio.CancelledError):
        while await answer(reader, writer):
            pass
    writer.close()
