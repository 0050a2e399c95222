"""HTTP and JSON."""

import asyncio
import secrets
from collections.abc import Awaitable, Callable
from typing import Any

from prometheus_client import CONTENT_TYPE_LATEST, generate_latest
from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import HTMLResponse, JSONResponse, Response
from starlette.routing import Route

from graspd import GraspdError, InvalidInput, Plan
from graspd_services.server.security import Security
from graspd_tools.plan_json import json_of
from graspd_tools.station import openapi
from graspd_tools.station.codes import Stale, fault_json
from graspd_tools.station.core import Offer
from graspd_tools.station.desk import Desk, record
from graspd_tools.station.openapi import HTTP_STATUS, PLAN_HEADER, STATUS_HEADER
from graspd_tools.station.options import read_options
from graspd_tools.station.origins import Foreign, check_origin
from graspd_tools.station.parsing import FLANGE, MAX_BODY, flange_pose, json_object

BODY_SECONDS = 5.0
OFFERS_KEPT = 256
_HEADERS = {
    "cache-control": "no-store",
    "x-content-type-options": "nosniff",
    "content-security-policy": "default-src 'none'; style-src 'unsafe-inline'; frame-ancestors 'none'",
}

type Handler = Callable[[Request], Awaitable[Response]]


class _TooLarge(InvalidInput):
    pass


class Web:
    def __init__(self, desk: Desk, security: Security, on_loopback: bool) -> None:
        self._desk, self._security, self._on_loopback = desk, security, on_loopback
        self._offers: dict[str, Offer] = {}
        routes = [
            self._route("POST", "/pick", self._pick),
            self._route("POST", "/next", self._next),
            self._route("POST", "/report", self._report),
            self._route("GET", "/metrics", _metrics),
            self._route("GET", "/health", _health, public=True),
            self._route("GET", "/openapi.json", _description, public=True),
            self._route("GET", "/docs", _page, public=True),
            self._route("GET", "/", _page, public=True),
        ]
        self.app = Starlette(routes=routes, exception_handlers={HTTPException: _no_such_route})
        self.app.router.redirect_slashes = False  # A redirect would repeat the caller's Host.

    def _route(self, method: str, path: str, handler: Handler, public: bool = False) -> Route:
        async def guarded(request: Request) -> Response:
            try:
                check_origin(request.headers, request.scope["scheme"], self._on_loopback)
                if not public:
                    self._security.check_token(request.headers.get("authorization", ""))
                response = await handler(request)
            except GraspdError as error:
                response = _refusal(path.lstrip("/"), error)
            response.headers.update(_HEADERS)
            return response

        return Route(path, guarded, methods=[method])

    async def _pick(self, request: Request) -> Response:
        asked = await _body(request)
        flange = flange_pose(asked.pop(FLANGE)) if FLANGE in asked else None
        offer = await self._desk.pick(read_options(asked), flange)
        key = secrets.token_hex(16)  # No other caller can guess it, and a restarted station never repeats it.
        self._offers[key] = offer
        if len(self._offers) > OFFERS_KEPT:
            del self._offers[next(iter(self._offers))]
        return _answer("pick", offer.plan, key)

    async def _next(self, request: Request) -> Response:
        key = _key_in(await _body(request), {"plan"})
        return _answer("next", await self._desk.next(self._offer(key)), key)

    async def _report(self, request: Request) -> Response:
        asked = await _body(request)
        key = _key_in(asked, {"plan", "succeeded"})
        if asked["succeeded"] not in (True, False):
            raise InvalidInput("succeeded: expected true or false")
        await self._desk.report(self._offer(key), bool(asked["succeeded"]))
        code = record("http", "report", None)
        return JSONResponse({"status": code.word, "code": code.value}, headers={STATUS_HEADER: str(code.value)})

    def _offer(self, key: str) -> Offer:
        if key not in self._offers:
            raise Stale(f"plan: it is none of this station's last {OFFERS_KEPT}; pick again")
        return self._offers[key]


async def _body(request: Request) -> dict[str, Any]:
    too_large, body = _TooLarge(f"body: it is over {MAX_BODY >> 10} KiB"), bytearray()
    if int(request.headers.get("content-length", 0)) > MAX_BODY:
        raise too_large
    try:
        async with asyncio.timeout(BODY_SECONDS):
            async for chunk in request.stream():
                body += chunk
                if len(body) > MAX_BODY:
                    raise too_large
    except TimeoutError, ClientDisconnect:
        raise InvalidInput(f"body: it did not all arrive within {BODY_SECONDS:g} s") from None
    return json_object(bytes(body), "body")


def _key_in(asked: dict[str, Any], names: set[str]) -> str:
    if asked.keys() != names or not isinstance(asked["plan"], str):
        wanted = " and ".join(sorted(names))
        raise InvalidInput(f"body: expected just {wanted}, where plan is the {PLAN_HEADER} header of a pick's answer")
    return asked["plan"].strip().lower()


def _answer(question: str, plan: Plan, key: str) -> Response:
    headers = {STATUS_HEADER: str(record("http", question, plan).value), PLAN_HEADER: key}
    return Response(json_of(plan) + "\n", headers=headers, media_type="application/json")


def _refusal(question: str, error: GraspdError, http_status: int | None = None) -> Response:
    code = record("http", question, error)
    http_status = http_status or {Foreign: 403, _TooLarge: 413}.get(type(error), HTTP_STATUS[code])
    response = JSONResponse(fault_json(error), http_status, {STATUS_HEADER: str(code.value)})
    if http_status == 401:
        response.headers["www-authenticate"] = "Bearer"
    return response


async def _no_such_route(_: Request, error: Exception) -> Response:
    assert isinstance(error, HTTPException)
    advice = InvalidInput("path: expected POST /pick, /next or /report; GET /docs describes them")
    response = _refusal("unknown", advice, error.status_code)
    response.headers.update({**_HEADERS, **(error.headers or {})})
    return response


async def _metrics(_: Request) -> Response:
    return Response(generate_latest(), media_type=CONTENT_TYPE_LATEST)


async def _health(_: Request) -> Response:
    return JSONResponse({"status": "serving"})


async def _description(_: Request) -> Response:
    return JSONResponse(openapi.description())


async def _page(_: Request) -> Response:
    return HTMLResponse(openapi.page())
