"""One line of text in and one out, over TCP, for robot controllers and PLCs."""

import asyncio
import re
import socket
from collections.abc import AsyncIterator, Sequence
from contextlib import suppress

from graspd import GraspdError, InvalidInput, Plan, Unauthenticated
from graspd_services.server.security import Security
from graspd_tools.station.codes import Code, Stale, message_of
from graspd_tools.station.connections import Connections
from graspd_tools.station.core import Offer
from graspd_tools.station.desk import Desk, record
from graspd_tools.station.parsing import flange_pose, numbers_in
from graspd_tools.station.rows import numbers_of

MAX_LINE = 8192  # Bytes: room for the longest token.
LINE_SECONDS = 5.0  # Of silence in the middle of a line, or to take an answer.
QUESTIONS = ("pick", "next", "tool", "pregrasp", "retreat", "path", "joints", "load", "place", "report", "why", "token")
REPLY_NUMBERS = 7
_OUTCOMES = {"1": True, "true": True, "0": False, "false": False}
# A web page can make a browser send lines of its choosing here, but only after a request line or a binary header.
_OTHER_PROTOCOL = re.compile(r"[\x00-\x08\x0e-\x1f\ufffd]| HTTP/\d")
_PADDING = "\0\ufeff \t"  # A PLC pads its strings with zeros.


class Lines:
    def __init__(self, desk: Desk, security: Security) -> None:
        self._desk, self._security, self._connections = desk, security, Connections()

    async def serve(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        talk = _Conversation(self._desk, self._security)
        self._connections.admit(writer.transport, lambda: talk.has_picked)
        with suppress(OSError):
            _notice_silent_death(writer.get_extra_info("socket"))
            try:
                async for line in _lines(reader):
                    await _send(writer, await talk.answer(line))
            except (InvalidInput, Unauthenticated) as error:  # Nothing that follows can be trusted.
                await _send(writer, _reply(record("tcp", "unknown", error)))
        self._connections.forget(writer.transport)
        writer.close()


class _Conversation:
    """A connection's plan is its own."""

    def __init__(self, desk: Desk, security: Security) -> None:
        self._desk, self._security = desk, security
        self._offer: Offer | None = None
        self._authorization, self._why = "", ""
        self.has_picked = False

    async def answer(self, line: str) -> str:
        """Raises `Unauthenticated`, to end the conversation."""
        word, rest = re.split(r"(?![A-Za-z])", line, maxsplit=1)
        question, rest = word.lower(), rest.strip().removeprefix(",").strip()
        if question == "token":
            self._authorization = f"Bearer {rest}"
        self._security.check_token(self._authorization)
        if question == "why":
            return self._why + "\n"
        try:
            plan = await self._ask(question, rest)
            numbers = numbers_of(plan.grasps[0], question, rest, self._desk.grippers) if plan and plan.grasps else []
        except GraspdError as error:
            self._why = message_of(error)
            return _reply(record("tcp", question if question in QUESTIONS else "unknown", error))
        code = record("tcp", question, plan)
        self._why = " ".join(plan.reason.split()) if plan and plan.reason else code.word
        return _reply(code, numbers)

    async def _ask(self, question: str, rest: str) -> Plan | None:
        match question:
            case "token":
                return None
            case "pick":
                self._offer, self.has_picked = None, True
                joints = {"joints": numbers_in(rest, "joints")} if rest and self._desk.has_arm else {}
                self._offer = await self._desk.pick(joints, flange_pose(rest) if rest and not joints else None)
                return self._offer.plan
            case "report":
                if rest.lower() not in _OUTCOMES:
                    raise InvalidInput("report: expected 1 if the object was lifted, or 0 if not")
                await self._desk.report(self._own_offer(), _OUTCOMES[rest.lower()])
                return None
            case "next" | "tool" | "pregrasp" | "retreat" | "path" | "load" if rest:
                raise InvalidInput(f"{question}: expected nothing after it, got {rest!r:.40}")
            case "next":
                return await self._desk.next(self._own_offer())
            case "tool" | "pregrasp" | "retreat" | "path" | "joints" | "load" | "place":
                return await self._desk.current(self._own_offer())
        raise InvalidInput(f"line: no question {question or rest!r:.40}; known: {', '.join(QUESTIONS)}")

    def _own_offer(self) -> Offer:
        if self._offer is None:
            raise Stale("plan: this connection has none; pick first")
        return self._offer


def _reply(code: Code, numbers: Sequence[float] = ()) -> str:
    """Eight numbers, since a controller reads a fixed count. Only an arm of over seven joints needs more."""
    numbers = [*numbers, *[0.0] * (REPLY_NUMBERS - len(numbers))]
    return f"({code.value},{','.join(f'{number:z.6f}' for number in numbers)})\n"


async def _lines(reader: asyncio.StreamReader) -> AsyncIterator[str]:
    """Those that are not blank, whether they end in CR, LF or both."""
    begun = b""
    while data := await _read(reader, LINE_SECONDS if begun else None):
        *whole, begun = re.split(rb"[\r\n]", begun + data)
        for line in filter(None, map(_text, whole)):
            yield line
            await asyncio.sleep(0)  # Lines that are sent in bulk must not hold up other connections.
        begun = begun.lstrip(b"\0 \t")
        _check_length(begun)
    if begun:  # Cut short, a pose would still read as one.
        raise InvalidInput("line: it has no line end")


async def _read(reader: asyncio.StreamReader, seconds: float | None) -> bytes:
    """Empty at the end, or after that long a silence."""
    with suppress(TimeoutError):
        async with asyncio.timeout(seconds):
            return await reader.read(MAX_LINE)
    return b""


def _text(line: bytes) -> str:
    _check_length(line)
    text = line.decode(errors="replace").strip(_PADDING)
    if _OTHER_PROTOCOL.search(text):
        raise InvalidInput("line: expected plain text; HTTP has a port of its own")
    return text


def _check_length(line: bytes) -> None:
    if len(line) > MAX_LINE:
        raise InvalidInput(f"line: it is over {MAX_LINE} bytes")


async def _send(writer: asyncio.StreamWriter, text: str) -> None:
    writer.write(text.encode())
    try:
        async with asyncio.timeout(LINE_SECONDS):
            await writer.drain()
    except TimeoutError:
        writer.transport.abort()
        raise


def _notice_silent_death(connection: socket.socket) -> None:
    """A controller may be idle for days, or be switched off without closing its connection."""
    connection.setsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE, 1)
    if hasattr(socket, "TCP_KEEPIDLE"):  # The system's own wait is two hours.
        connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_KEEPIDLE, 60)
