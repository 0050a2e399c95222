"""When a models folder has changed, and stopped changing."""

import logging
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path
from threading import Event

import watchfiles

QUIET_SECONDS, RECHECK_MS = 0.5, 2000
logging.getLogger("watchfiles").setLevel(logging.WARNING)  # It would announce each event.


class Changes:
    """Since it was made, which must be before the models are first loaded."""

    def __init__(self, models: Path) -> None:
        self._models = models
        self._reported = self._listing()

    def settled(self, stopping: Event) -> Iterator[None]:
        """Once for each change, when it has been quiet for long enough that a copy is likely whole."""
        for _ in self._wakings(stopping):
            last = self._reported
            # Events do not tell a file that is still being written from one that is done.
            while (listing := self._listing()) != last and not stopping.wait(QUIET_SECONDS):
                last = listing
            if last != self._reported and not stopping.is_set():
                self._reported = last
                yield

    def _wakings(self, stopping: Event) -> Iterator[object]:
        """It also wakes with no events: a network share sends none, nor does a folder that has been replaced whole."""
        watch = partial(
            watchfiles.watch,
            self._models,
            rust_timeout=RECHECK_MS,
            yield_on_timeout=True,
            stop_event=stopping,
            ignore_permission_denied=True,
        )
        try:
            yield from watch()
        except OSError:  # The host has run out of inotify watches, as a busy Kubernetes node can.
            yield from watch(force_polling=True)

    def _listing(self) -> set[tuple[Path, int, int, int]]:
        listing = set()
        with suppress(OSError):
            for path in self._models.glob("[!.]*/*"):
                status = path.stat()
                listing.add((path, status.st_ino, status.st_size, status.st_ctime_ns))
        return listing
