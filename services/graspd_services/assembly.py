"""The services that each way of running graspd holds."""

from collections.abc import Mapping
from functools import partial
from importlib import import_module
from pathlib import Path

from graspd.rpc.credentials import Credentials
from graspd_models.pipeline import Pipeline
from graspd_services.remote import Peer, forwarded, remote_pipeline
from graspd_services.server.service import Service, Shelf
from graspd_services.servicers import NAMES, STAGES, gateway


def everything(models: Path | None) -> list[Service]:
    from graspd_models.local import STAGE_KINDS  # A gateway alone never loads ONNX Runtime.

    shelf = Shelf(models)
    pipeline = Pipeline(*(shelf[kind] for kind in STAGE_KINDS))
    return [gateway.service(lambda _: pipeline), *(_service(name, shelf) for name in NAMES)]


def one_service(name: str, models: Path | None) -> list[Service]:
    return [_service(name, Shelf(models))]


def gateway_alone(addresses: Mapping[str, str], credentials: Credentials | None) -> list[Service]:
    peers = {name: Peer(name, addresses.get(name), credentials) for name in NAMES}
    others = [forwarded(peer) for name, peer in peers.items() if name not in STAGES]
    return [gateway.service(partial(remote_pipeline, peers)), *others]


def _service(name: str, shelf: Shelf) -> Service:
    made: Service = import_module(f"graspd_services.servicers.{name}").service(shelf)
    return made
