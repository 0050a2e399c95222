"""One request and its answer, as a zip file of `manifest.json`, `request.pb` and perhaps `response.pb`."""

import json
import zlib
from dataclasses import dataclass
from pathlib import Path
from typing import Self
from zipfile import ZIP_DEFLATED, BadZipFile, ZipFile

from graspd.errors import InvalidInput
from graspd.rpc.transport import GATEWAY, MAX_MESSAGE_BYTES
from graspd.rpc.wire import plans
from graspd.v1 import gateway_pb2
from graspd.values.frame import Frames, as_views
from graspd.values.options import PlanArguments, PlanOptions
from graspd.values.plan import Plan
from graspd.writing import writing

FORMAT = 1
_MANIFEST, _REQUEST, _RESPONSE = "manifest.json", "request.pb", "response.pb"


@dataclass(frozen=True)
class SavedCall:
    method: str
    """Such as graspd.v1.GatewayService/Plan."""
    request: bytes
    response: bytes | None = None

    def write(self, path: Path) -> None:
        """It never replaces a file."""
        with (
            writing(path, overwrite=False, what="save") as file,
            ZipFile(file, "w", ZIP_DEFLATED, compresslevel=1) as archive,
        ):
            archive.writestr(_MANIFEST, json.dumps({"format": FORMAT, "method": self.method}))
            archive.writestr(_REQUEST, self.request)
            if self.response is not None:
                archive.writestr(_RESPONSE, self.response)

    @classmethod
    def read(cls, path: Path) -> Self:
        try:
            with ZipFile(path) as archive:
                if any(member.file_size > MAX_MESSAGE_BYTES for member in archive.infolist()):
                    raise ValueError(f"it holds a message over {MAX_MESSAGE_BYTES >> 20} MiB")
                manifest = json.loads(archive.read(_MANIFEST))
                if manifest["format"] != FORMAT:
                    raise ValueError(f"this release reads format {FORMAT}, not {manifest['format']!r:.20}")
                response = archive.read(_RESPONSE) if _RESPONSE in archive.namelist() else None
                return cls(str(manifest["method"]), archive.read(_REQUEST), response)
        except (OSError, ValueError, KeyError, TypeError, EOFError, RuntimeError, BadZipFile, zlib.error) as error:
            cause = getattr(error, "strerror", None) or error
            raise InvalidInput(f"{path}: not a readable saved call: {cause}") from None


def saved_plan(frame: Frames, options: PlanArguments, plan: Plan | None) -> SavedCall:
    """For a plan made by any planner, such as one in this process."""
    request = gateway_pb2.PlanRequest()
    plans.write_request(request, as_views(frame), PlanOptions.of(options))
    response = None if plan is None else plans.encode_plan(plan).SerializeToString()
    return SavedCall(f"{GATEWAY}/Plan", request.SerializeToString(), response)
