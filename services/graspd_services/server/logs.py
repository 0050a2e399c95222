"""One line of JSON for each event, on standard error."""

import json
import logging
import os
import sys
from contextlib import suppress
from datetime import UTC, datetime
from logging.handlers import QueueHandler, QueueListener
from queue import SimpleQueue
from threading import Event

BACKLOG, FLUSH_SECONDS = 4096, 0.5
_LAST = logging.makeLogRecord({})


class JsonLines(QueueHandler):
    """Lines are written off the request's path. A reader that stalls loses some, and stalls nothing."""

    def __init__(self, service: str) -> None:
        self._waiting = SimpleQueue[logging.LogRecord]()
        super().__init__(self._waiting)
        self._writer = _Writer(self._waiting, service)
        self._writer.start()

    def enqueue(self, record: logging.LogRecord) -> None:
        if self._waiting.qsize() < BACKLOG:
            super().enqueue(record)

    def close(self) -> None:
        # The listener's own `stop` would wait for the last line to be read, which may be never.
        self._waiting.put(_LAST)
        self._writer.finished.wait(FLUSH_SECONDS)


class _Writer(QueueListener):
    def __init__(self, waiting: SimpleQueue[logging.LogRecord], service: str) -> None:
        super().__init__(waiting)
        self._service, self.finished = service, Event()

    def handle(self, record: logging.LogRecord) -> None:
        if record is _LAST:
            return self.finished.set()
        event = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname.lower(),
            "service": self._service,
            "message": record.message,
            **getattr(record, "fields", {}),
        }
        with suppress(OSError):  # Not through a stream handler: its lock, held at exit, would hang Python.
            os.write(sys.stderr.fileno(), json.dumps(event).encode() + b"\n")
