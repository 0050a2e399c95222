"""The services being served, and their replacement when the models folder changes."""

import logging
from collections.abc import Callable, Sequence
from pathlib import Path
from threading import Event

from graspd.errors import GraspdError, InvalidInput
from graspd_services.server import metrics
from graspd_services.server.changes import Changes
from graspd_services.server.service import Service

log = logging.getLogger("graspd")


class Serving:
    """A request keeps the services that it began with, so none sees a mixture of old and new models."""

    def __init__(self, load: Callable[[Path | None], Sequence[Service]], models: Path | None) -> None:
        self._load, self._models = load, models
        self._changes = Changes(models) if models else None
        self.services, doubtful = self._tried_out()
        if doubtful:
            log.warning("Serving %s as asked, although it fails an easy case", doubtful)
        self._announce()

    def current(self, name: str) -> Service:
        return self.services[name]

    def watch(self, stopping: Event) -> None:
        if self._changes:
            for _ in self._changes.settled(stopping):
                self._swap()

    def _swap(self) -> None:
        try:
            services, doubtful = self._tried_out()
            if doubtful:
                raise InvalidInput(f"{doubtful} fails an easy case")
            # Falling back to the shipped model would be wrong for a cell that needs its own.
            if gone := self._own(self.services) - self._own(services):
                raise InvalidInput(f"{', '.join(sorted(gone))} has gone; restart to serve the shipped model")
        except (GraspdError, OSError) as error:
            log.error("The old models carry on: %s", error)
            metrics.SWAPS.labels("refused").inc()
            metrics.STALE.set(1)
        else:
            self.services = services
            self._announce()
            metrics.SWAPS.labels("swapped").inc()
            metrics.STALE.set(0)

    def _tried_out(self) -> tuple[dict[str, Service], str]:
        """The services, and the names of any that fail their trial. An empty folder awaits its first models."""
        is_empty = self._models and self._models.is_dir() and not any(self._models.glob("[!.]*"))
        try:
            services = self._load(None if is_empty else self._models)
            doubtful = [each.descriptor.name for each in services if not each.passes_trial()]
        except GraspdError:
            raise
        except Exception as error:  # A network of other shapes can fail anywhere.
            raise InvalidInput(f"--models: a model in {self._models} does not run: {error!r}") from None
        return {each.descriptor.full_name: each for each in services}, ", ".join(doubtful)

    def _own(self, services: dict[str, Service]) -> set[str]:
        return {
            model.folder.name
            for each in services.values()
            for model in each.models
            if model.folder.parent == self._models
        }

    def _announce(self) -> None:
        manifests = {model.manifest.sha256: model.manifest for each in self.services.values() for model in each.models}
        metrics.MODELS.clear()
        for sha256, manifest in manifests.items():
            metrics.MODELS.labels(manifest.model, sha256[:12]).set(1)
            log.info("Serving the %s model %s", manifest.model, sha256[:12])
