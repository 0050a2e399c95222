"""What a servicer is: a proto service, and a plain blocking function for each of its methods."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

from google.protobuf.descriptor import ServiceDescriptor
from google.protobuf.message import Message

from graspd_models.runtime.deadline import Deadline

if TYPE_CHECKING:
    from graspd_models.runtime.folder import Model


@dataclass(frozen=True)
class Context:
    """Of one request. gRPC passes none of it on to the calls made for that."""

    deadline: Deadline = field(default_factory=Deadline)
    request_id: str = ""
    frame_age: float | None = None
    """Seconds, when the caller sent it."""


type Method = Callable[[Any, Context], Message]
"""One request to one response, on a worker thread. A streaming method is called once for each request."""


@dataclass(frozen=True)
class Service:
    descriptor: ServiceDescriptor
    methods: Mapping[str, Method]
    passes_trial: Callable[[], object] = lambda: True
    """Whether it answers an easy case sensibly. This also warms it, so that the first request is a quick one."""
    models: Sequence[Model] = ()


class Shelf:
    """One copy of each stage, for all the services of a process."""

    def __init__(self, models: Path | None) -> None:
        self.models, self._stages = models, dict[object, Any]()

    def __getitem__[Stage](self, kind: Callable[[Path | None], Stage]) -> Stage:
        if kind not in self._stages:
            self._stages[kind] = kind(self.models)
        stage: Stage = self._stages[kind]
        return stage
