"""One line of JSON for each event, on standard error."""

import json
import logging
import os
import sys
from collections import deque
from contextlib import suppress
from datetime import UTC, datetime
from threading import Event, Thread

BACKLOG, FLUSH_SECONDS = 4096, 0.1


class JsonLines(logging.Handler):
    """Lines are written in batches, off the request's path. A reader that stalls loses some, and stalls nothing."""

    def __init__(self, service: str) -> None:
        super().__init__()
        self._service, self._records, self._closing = service, deque[logging.LogRecord](maxlen=BACKLOG), Event()
        self._writer = Thread(target=self._write, name="graspd-log", daemon=True)
        self._writer.start()

    def emit(self, record: logging.LogRecord) -> None:
        self._records.append(record)

    def close(self) -> None:
        self._closing.set()
        self._writer.join(0.5)

    def _write(self) -> None:
        with suppress(OSError):
            while not self._closing.wait(FLUSH_SECONDS) or self._records:
                while self._records:
                    # Unbuffered: a buffer's lock, held at exit, would abort Python.
                    os.write(sys.stderr.fileno(), self._line(self._records.popleft()))

    def _line(self, record: logging.LogRecord) -> bytes:
        moment = datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds")
        event = {
            "time": moment,
            "level": record.levelname.lower(),
            "service": self._service,
            "message": self.format(record),
        }
        return json.dumps(event | getattr(record, "fields", {})).encode() + b"\n"
