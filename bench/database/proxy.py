"""A TCP proxy on loopback that holds each chunk for a time, in both directions.

Usage: python3 proxy.py TARGET_PORT SECONDS; it prints its own port.

It waits in `select`, whose timeout is in microseconds. That of `epoll`, and so of asyncio,
is in milliseconds.
"""

import select
import socket
import sys
import time
from collections import deque
from contextlib import suppress

CHUNK = 1 << 16


class Proxy:
    def __init__(self, target: int, delay: float) -> None:
        self.target, self.delay = target, delay
        self.listener = socket.create_server(("127.0.0.1", 0))
        self.peers: dict[socket.socket, socket.socket] = {}
        # When each chunk is due, and where to. An empty one ends the connection.
        self.held: deque[tuple[float, socket.socket, bytes]] = deque()
        # What is due, but has found no room in its socket.
        self.unsent: dict[socket.socket, bytearray] = {}
        self.ending: set[socket.socket] = set()

    def run(self) -> None:
        while True:
            wait = max(0, self.held[0][0] - time.monotonic()) if self.held else None
            sources = [self.listener, *self.peers]
            readable, _, _ = select.select(sources, list(self.unsent), [], wait)
            for source in readable:
                if source is self.listener:
                    self.accept()
                else:
                    self.receive(source)
            self.release()
            self.send()

    def accept(self) -> None:
        client, _ = self.listener.accept()
        server = socket.create_connection(("127.0.0.1", self.target))
        for end in client, server:
            end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            end.setblocking(False)
        self.peers |= {client: server, server: client}

    def receive(self, source: socket.socket) -> None:
        chunk = b""
        with suppress(ConnectionError):
            chunk = source.recv(CHUNK)
        sink = self.peers[source] if chunk else self.peers.pop(source)
        self.held.append((time.monotonic() + self.delay, sink, chunk))

    def release(self) -> None:
        now = time.monotonic()
        while self.held and self.held[0][0] <= now:
            _, sink, chunk = self.held.popleft()
            self.unsent.setdefault(sink, bytearray()).extend(chunk)
            if not chunk:
                self.ending.add(sink)

    def send(self) -> None:
        """A socket closes with its last reference, once both directions have ended."""
        for sink, data in list(self.unsent.items()):
            try:
                del data[: sink.send(data)]
            except BlockingIOError:
                continue
            except ConnectionError:
                data.clear()
            if data:
                continue
            del self.unsent[sink]
            if sink in self.ending:
                self.ending.remove(sink)
                with suppress(OSError):
                    sink.shutdown(socket.SHUT_WR)


if __name__ == "__main__":
    proxy = Proxy(int(sys.argv[1]), float(sys.argv[2]))
    print(proxy.listener.getsockname()[1], flush=True)
    proxy.run()
