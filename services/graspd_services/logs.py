"""One line of JSON for each event, on standard error."""

import json
import logging
import os
import sys
from contextlib import suppress
from datetime import UTC, datetime
from queue import Full, Queue
from threading import Thread

BACKLOG = 4096


class JsonLines(logging.Handler):
    """A reader that stalls loses lines, and does not stall the server."""

    def __init__(self, service: str) -> None:
        super().__init__()
        self._service, self._lines = service, Queue[bytes | None](BACKLOG)
        self._writer = Thread(target=self._write, name="graspd-log", daemon=True)
        self._writer.start()

    def emit(self, record: logging.LogRecord) -> None:
        moment = datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds")
        event = {
            "time": moment,
            "level": record.levelname.lower(),
            "service": self._service,
            "message": self.format(record),
        }
        with suppress(Full):
            self._lines.put_nowait(json.dumps(event | getattr(record, "fields", {})).encode() + b"\n")

    def close(self) -> None:
        with suppress(Full):
            self._lines.put_nowait(None)
        self._writer.join(0.5)

    def _write(self) -> None:
        with suppress(OSError):
            while line := self._lines.get():
                os.write(sys.stderr.fileno(), line)  # Unbuffered: a buffer's lock, held at exit, would abort Python.
