"""A delay on a host's link, for kernels that have no netem. It relays one port's connections."""

import socket
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from queue import SimpleQueue

from lab.hosts import Host


def _in_background(work: Callable[..., None], *arguments: object) -> None:
    threading.Thread(target=work, args=arguments, daemon=True).start()


class Relay:
    """Only the host that is called delays a connection, so it does that for both ends' links."""

    def __init__(self, host: Host, port: int, onward_port: int) -> None:
        self.delay_s = 0.0
        with host.network():  # Its threads stay on that network.
            listener = socket.create_server((host.address, port))
            _in_background(self._accept, listener, (host.address, onward_port))

    def _accept(self, listener: socket.socket, onward: tuple[str, int]) -> None:
        while True:
            caller, _ = listener.accept()
            callee = socket.create_connection(onward)
            for source, target in ((caller, callee), (callee, caller)):
                target.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                held: SimpleQueue[tuple[float, bytes]] = SimpleQueue()
                _in_background(self._take, source, held)
                _in_background(self._give, held, target)

    def _take(self, source: socket.socket, held: SimpleQueue[tuple[float, bytes]]) -> None:
        with suppress(OSError):
            while data := source.recv(1 << 18):
                held.put((time.monotonic() + 2 * self.delay_s, data))
        held.put((0, b""))

    @staticmethod
    def _give(held: SimpleQueue[tuple[float, bytes]], target: socket.socket) -> None:
        with suppress(OSError):
            for due_s, data in iter(held.get, (0, b"")):
                time.sleep(max(due_s - time.monotonic(), 0))
                target.sendall(data)
            target.shutdown(socket.SHUT_WR)
