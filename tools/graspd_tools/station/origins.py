"""Keeping web pages out. A browser lets any page send a POST to loopback, though not read the answer."""

import re
from collections.abc import Mapping
from ipaddress import ip_address

from graspd import Unauthenticated
from graspd.rpc.credentials import is_loopback


class Foreign(Unauthenticated):
    """No token would help."""


def check_origin(headers: Mapping[str, str], scheme: str, on_loopback: bool) -> None:
    """A page whose own name was pointed at this machine has the same origin, so names are not trusted without TLS."""
    host = headers.get("host", "").lower()
    name = re.sub(r":\d+$", "", host)
    if on_loopback and scheme == "http" and host and not is_loopback(name):
        raise Foreign("host: this station answers only to localhost or a loopback address")
    if (origin := headers.get("origin")) is None:
        return
    if origin.lower() != f"{scheme}://{host}" or not (scheme == "https" or is_loopback(name) or _is_address(name)):
        raise Foreign("origin: a web page from elsewhere may not call the station")


def _is_address(name: str) -> bool:
    try:
        ip_address(name.strip("[]"))
    except ValueError:
        return False
    return True
