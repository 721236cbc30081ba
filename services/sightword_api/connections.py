"""A gunicorn worker that always has a connection and a thread left for the owner.

Anyone can connect and then stall: before the headers, within them, or while an answer is sent.
Each such connection holds a thread, so beyond a number the longest-lived make way for new ones.
"""

import socket
import struct
import threading
from contextlib import suppress
from typing import Any

from gunicorn.workers.gthread import ThreadWorker

from sightword_api.shares import GUEST_LIMITS, OWNER_LIMITS

STRANGERS = 384  # connections that are not, just now, serving a request with the API key
GUESTS = 3  # the read key, its links, and the owner's links
# A guest's request runs to its end though its connection is cut. The last 64 are for the owner's
# searches and pictures. A thread that waits costs next to nothing, and is started only when needed.
THREADS = STRANGERS + GUESTS * GUEST_LIMITS.requests + OWNER_LIMITS.slow + 64
LINGER_SECONDS = 2


def give_up_after(connection: socket.socket, seconds: int) -> None:
    for direction in (socket.SO_RCVTIMEO, socket.SO_SNDTIMEO):
        connection.setsockopt(socket.SOL_SOCKET, direction, struct.pack("ll", seconds, 0))


class Worker(ThreadWorker):
    """Its application has `is_owner(authorization)`."""

    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        self._strangers: dict[Any, None] = {}  # the latest to begin or end a request come last
        self._lock = threading.Lock()

    def accept(self, listener: socket.socket) -> None:
        super().accept(listener)
        with self._lock:
            while len(self._strangers) > STRANGERS:
                del self._strangers[oldest := next(iter(self._strangers))]
                with suppress(OSError):  # its thread wakes, and closes it
                    oldest.sock.shutdown(socket.SHUT_RDWR)

    def enqueue_req(self, conn: Any) -> None:
        self._note(conn, is_stranger=True)
        super().enqueue_req(conn)

    def handle_request(self, req: Any, conn: Any) -> bool:
        if not self.app.is_owner(dict(req.headers).get("AUTHORIZATION", "")):
            return super().handle_request(req, conn)
        self._note(conn, is_stranger=False)
        try:
            return super().handle_request(req, conn)
        finally:  # a proxy may send anyone's request down it next
            self._note(conn, is_stranger=True)

    def handle(self, conn: Any) -> Any:
        if not (stays_open := super().handle(conn)):
            _linger(conn.sock)
            self._note(conn, is_stranger=False)
            conn.sock.close()
            conn.close = lambda graceful=False: None  # gunicorn's own would fail on it now
        return stays_open

    def _note(self, conn: Any, *, is_stranger: bool) -> None:
        with self._lock:
            self._strangers.pop(conn, None)
            if is_stranger:
                self._strangers[conn] = None


def _linger(connection: socket.socket) -> None:
    """Let the client read its answer and close. Gunicorn would wait for that on the one thread
    that accepts connections, where each client that does not close would halt everyone."""
    with suppress(OSError):
        connection.shutdown(socket.SHUT_WR)
        give_up_after(connection, LINGER_SECONDS)
        connection.recv(2**16, socket.MSG_WAITALL)
