"""The HTTP interface as OpenAPI, and as a page that needs no script: a cell's network may reach nothing."""

from collections.abc import Iterable
from functools import cache
from html import escape
from typing import Any, get_args

from graspd.values.containers import STATUS_WORDS
from graspd.values.effectors import SHIPPED
from graspd.values.options import Mode
from graspd_tools.station.codes import Code
from graspd_tools.station.options import OPTIONS, SHAPES
from graspd_tools.station.parsing import FLANGE

PLAN_HEADER, STATUS_HEADER = "Graspd-Plan", "Graspd-Status"
HTTP_STATUS = {
    Code.CAMERA_FAULT: 503,
    Code.PLANNER_FAULT: 502,
    Code.BUSY: 429,
    Code.STALE: 409,
    Code.BAD_REQUEST: 400,
    Code.DENIED: 401,
}
_MEANINGS = {
    **{Code[status.upper()]: words for status, words in STATUS_WORDS.items()},
    Code.DONE: "the report was taken",
    Code.CAMERA_FAULT: "no fresh frame came, or it cannot be planned on",
    Code.PLANNER_FAULT: "the planner failed, was late or cannot be reached",
    Code.BUSY: "too many questions are waiting",
    Code.STALE: "the plan is unknown, too old, or overtaken by a later pick or report",
    Code.BAD_REQUEST: "the question is wrong; 413 if it is too large",
    Code.DENIED: "the token is missing or wrong; 403 for a web page from elsewhere",
}
Schema = dict[str, Any]
_TEXT, _NUMBER = {"type": "string"}, {"type": "number"}
_TYPES = {bool: "boolean", int: "integer", float: "number", str: "string"}
_BY_NAME: dict[str, Schema] = {
    "gripper": {
        "type": ["string", "array"],
        "description": f"{', '.join(SHIPPED)}, or the name of one of the station's own; or a list, to rank together",
    },
    "target": {"type": ["string", "integer", "array"], "description": "A class name, an object id or [column, row]"},
    "mode": {"type": "string", "enum": list(get_args(Mode)), "description": " or ".join(get_args(Mode))},
    "table_height": {"type": "number", "description": "The world z of a level support"},
    **{name: {"type": ["array", "object", "string"], "description": shape.row} for name, shape in SHAPES.items()},
}


def _list(items: Schema, description: str = "") -> Schema:
    return {"type": "array", "items": items, "description": description}


def _object(properties: Schema, **more: object) -> Schema:
    return {"type": "object", "properties": properties, **more}


def _json(schema: Schema) -> Schema:
    return {"application/json": {"schema": schema}}


_POSE = _list(_list(_NUMBER), "4×4, of the TCP in the world")
_GRASP = _object(
    {
        **dict.fromkeys(("pose", "pregrasp", "retreat"), _POSE),
        **dict.fromkeys(("opening", "width", "score", "hang"), _NUMBER),
        "load": _object({"pose": _list(_list(_NUMBER), "4×4, in the grasp frame"), "size": _list(_NUMBER)}),
        "joints": _list(_list(_NUMBER), "With an arm: the way in and out, a row for each posture"),
        "closes_at": {"type": "integer", "description": "The row of joints at the grasp"},
        "gripper": {"type": "string", "description": "The name of the fingers or the cup that it is for"},
        "object_id": {"type": "integer"},
    }
)
_PLAN = _object(
    {"grasps": _list(_GRASP, "The first is on offer"), "status": {"enum": list(STATUS_WORDS)}, "reason": _TEXT},
    required=["grasps", "status"],
)
_STATUS = _object({"status": _TEXT, "code": {"type": "integer"}, "error": _TEXT}, required=["status", "code"])
_PLANNED = {
    "description": "What graspd plan --json prints",
    "headers": {
        PLAN_HEADER: {"description": "Names the plan to /next and /report", "schema": _TEXT},
        STATUS_HEADER: {"description": "The status as a number", "schema": {"type": "integer"}},
    },
    "content": _json(_PLAN),
}
_KEY = {"type": "string", "description": f"The {PLAN_HEADER} header of the pick's answer"}


def _option(name: str) -> Schema:
    default = OPTIONS[name].default
    plain = {"type": _TYPES[type(default)], "default": default} if type(default) in _TYPES else {}
    return plain | _BY_NAME.get(name, {})


def _question(summary: str, fields: Schema, answer: Schema, required: bool = True) -> Schema:
    body = _object(fields, additionalProperties=False, required=list(fields) if required else [])
    faults = {
        str(http): {"description": _MEANINGS[code], "content": _json(_STATUS)} for code, http in HTTP_STATUS.items()
    }
    request = {"required": required, "content": _json(body)}
    return {"post": {"summary": summary, "requestBody": request, "responses": {"200": answer, **faults}}}


def _reading(summary: str) -> Schema:
    return {"get": {"summary": summary, "responses": {"200": {"description": summary}}}}


@cache
def description() -> Schema:
    flange = {"type": ["array", "string"], "description": "For a wrist camera: x, y, z, rx, ry, rz, or a 4×4"}
    options = {name: _option(name) for name in OPTIONS} | {FLANGE: flange}
    outcome = {"plan": _KEY, "succeeded": {"type": "boolean", "description": "Whether the object was lifted"}}
    taken = {"description": _MEANINGS[Code.DONE], "content": _json(_STATUS)}
    return {
        "openapi": "3.1.0",
        "info": {"title": "graspd station", "version": "1", "description": "Metres and radians, in the arm's world."},
        "components": {"securitySchemes": {"token": {"type": "http", "scheme": "bearer"}}},
        "security": [{}, {"token": []}],
        "paths": {
            "/pick": _question("Take a new frame, and plan on it", options, _PLANNED, required=False),
            "/next": _question("Turn down the first grasp, and get the rest of that plan", {"plan": _KEY}, _PLANNED),
            "/report": _question("Say what came of the grasp on offer", outcome, taken),
            "/metrics": _reading("Prometheus metrics"),
            "/health": _reading("Whether the station is up. It does not read the camera"),
        },
    }


@cache
def page() -> str:
    info = description()["info"]
    parts = [
        f"<!doctype html><html lang=en><meta charset=utf-8><title>{info['title']}</title>",
        "<style>body{font:16px/1.5 system-ui;max-width:56em;margin:2em auto;padding:0 1em}"
        "table{border-collapse:collapse}"
        "td,th{text-align:left;padding:.2em 1em .2em 0;border-top:1px solid #ddd}</style>",
        f"<h1>{info['title']}</h1><p>{escape(info['description'])} As OpenAPI: <a href=openapi.json>openapi.json</a>.",
    ]
    for path, methods in description()["paths"].items():
        for method, operation in methods.items():
            parts.append(f"<h2><code>{method.upper()} {path}</code></h2><p>{escape(operation['summary'])}.")
            if request := operation.get("requestBody"):
                fields = request["content"]["application/json"]["schema"]["properties"].items()
                rows = [
                    (name, each.get("description", each.get("type", "")), each.get("default", ""))
                    for name, each in fields
                ]
                parts.append(_table(("Field", "Takes", "Default"), rows))
                parts.append(f"<p>Answer: {escape(operation['responses']['200']['description'])}.")
    statuses = [(code.value, code.word, HTTP_STATUS.get(code, 200), _MEANINGS[code]) for code in Code]
    return "\n".join([*parts, "<h2>Statuses</h2>", _table((STATUS_HEADER, "status", "HTTP", "Means"), statuses)])


def _table(head: Iterable[str], rows: Iterable[Iterable[object]]) -> str:
    lines = ["".join(f"<th>{cell}" for cell in head)]
    lines += ["".join(f"<td>{escape(str(cell))}" for cell in row) for row in rows]
    return "<table>" + "".join(f"<tr>{line}" for line in lines) + "</table>"
