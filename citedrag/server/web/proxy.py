"""Makes a request that came through a reverse proxy look as its client sent it."""

import ipaddress
from typing import Any

from django.conf import settings


def behind_proxy(application: Any) -> Any:
    async def restore(scope: dict[str, Any], receive: Any, send: Any) -> None:
        scope = scope | {"root_path": ""}  # daphne takes it from a header that any client can send
        if settings.PUBLIC_URL.startswith("https://"):
            scope["scheme"] = "https"
        if scope.get("client") and settings.TRUSTED_PROXIES:
            forwarded = b",".join(value for name, value in scope["headers"] if name == b"x-forwarded-for")
            scope["client"] = [client_address(scope["client"][0], forwarded.decode("latin-1")), scope["client"][1]]
        await application(scope, receive, send)

    return restore


def client_address(peer: str, forwarded_for: str) -> str:
    """Walk back from our own peer for as long as the one who vouches is a trusted proxy."""
    address = _parse(peer)
    for hop in reversed(forwarded_for.split(",")):
        if not any(address in network for network in settings.TRUSTED_PROXIES):
            break
        try:
            address = _parse(hop)
        except ValueError:
            break
    return str(address)


def _parse(text: str) -> ipaddress.IPv4Address | ipaddress.IPv6Address:
    address = ipaddress.ip_address(text.strip())
    return getattr(address, "ipv4_mapped", None) or address
