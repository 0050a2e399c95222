import json
from pathlib import Path
from typing import Annotated, Any

import typer

from graspd import InvalidInput
from graspd.rpc.connection import DEFAULT_TIMEOUT, Call
from graspd.rpc.saved_calls import SavedCall
from graspd_cli.common import AsJson, Models, Server, check_either, connected

DIFFERS = 3
ROUNDING = 1e-5  # A kernel that has just been compiled rounds a score otherwise than one read from the cache.
# Besides times: the codes, which repeat what `reason` says, and what a memory knows of objects' looks.
NOT_COMPARED = {"timings", "reason_code", "rejections", "spread", "mean_color"}
SINCE_STATUS = {"status", "containers"}  # An answer with no status is from a release that had neither.
SINCE_LOADS = {"objects", "load", "hang"}  # Likewise.


def replay(
    file: Annotated[Path, typer.Argument(help="From graspd plan --save, or Client.save_last_call.")],
    server: Server = None,
    models: Models = None,
    as_json: AsJson = False,
) -> None:
    """Make a saved call again, in this process unless --server is given. The status is 3 if the answer differs."""
    from google.protobuf import descriptor_pool, json_format, message_factory
    from google.protobuf.message import DecodeError

    check_either(server, models)
    saved = SavedCall.read(file)
    try:
        method: Any = descriptor_pool.Default().FindMethodByName(saved.method.replace("/", "."))
        request_type, response_type = map(message_factory.GetMessageClass, (method.input_type, method.output_type))
        request, before = request_type.FromString(saved.request), response_type.FromString(saved.response or b"")
    except KeyError, TypeError, DecodeError:
        raise InvalidInput(f"{file}: it holds no call that this release knows: {saved.method!r:.80}") from None
    for view in getattr(request, "views", ()):
        if not view.intrinsics.width:  # Release 0.1.0 had no field in which a crop could state its size.
            view.intrinsics.width, view.intrinsics.height = view.depth.width, view.depth.height
    if server:
        with connected(server, None) as client:
            answer = client.call(
                Call(saved.method, request.SerializeToString(), response_type.FromString, DEFAULT_TIMEOUT)
            )
    else:
        from graspd_services.assembly import everything
        from graspd_services.server.service import Context

        service = next(each for each in everything(models) if each.descriptor is method.containing_service)
        answer = service.methods[method.name](request, Context())
    texts = [
        json_format.MessageToJson(each, preserving_proto_field_name=True, indent=None) for each in (before, answer)
    ]
    old, new = map(json.loads, texts)
    skipped = NOT_COMPARED | (set() if "objects" in old else SINCE_LOADS)
    compared = {*old, *new} - skipped - (set() if "status" in old else SINCE_STATUS)
    changed = sorted(name for name in compared if not _agree(old.get(name), new.get(name), skipped))
    if as_json:
        print(texts[1])
    if was_partial := getattr(before, "partial", False):
        verdict = "it was answered in full; a deadline had cut the saved answer short"
    elif saved.response is None:
        verdict = "it was answered; the saved call had no answer"
    else:
        verdict = f"the answer differs in {', '.join(changed)}" if changed else "the same answer"
    typer.echo(f"{method.name}: {verdict}", err=as_json)
    if changed and saved.response is not None and not was_partial:
        raise typer.Exit(DIFFERS)


def _agree(old: object, new: object, skipped: set[str]) -> bool:
    if isinstance(old, dict) and isinstance(new, dict):
        return all(_agree(old.get(name), new.get(name), skipped) for name in {*old, *new} - skipped)
    if isinstance(old, list) and isinstance(new, list):
        return len(old) == len(new) and all(_agree(*pair, skipped) for pair in zip(old, new, strict=True))
    if isinstance(old, float) and isinstance(new, float):
        return abs(old - new) <= ROUNDING
    return old == new
