"""Which addresses a link from outside may lead to. Such a link must not reach this machine or its network."""

import socket
from ipaddress import IPv6Address, ip_address, ip_network

import httpx2
from django.conf import settings
from django.utils.translation import gettext_noop

from sources.connectors.protocol import SourceError

_GLOBAL_UNICAST = ip_network("2000::/3")
_NAT64 = ip_network("64:ff9b::/96")
_PROTOCOL_ASSIGNMENTS = ip_network("192.0.0.0/24")  # early Python 3.11 releases call most of it global


def is_public(text: str) -> bool:
    """An IPv6 address that wraps an IPv4 one is judged by what it wraps."""
    address = ip_address(text)
    if isinstance(address, IPv6Address):
        translated = ip_address(address.packed[-4:]) if address in _NAT64 else None
        if wrapped := address.ipv4_mapped or address.sixtofour or translated:
            return is_public(str(wrapped))
        return address in _GLOBAL_UNICAST and address.is_global
    return address.is_global and not address.is_multicast and address not in _PROTOCOL_ASSIGNMENTS


def permitted_addresses(url: httpx2.URL, trusted_host: str = "") -> list[str]:
    """Where to connect for this link. Connect to these, not to the name: DNS may answer otherwise next time."""
    if url.scheme not in ("http", "https") or not url.host or (url.port or 0) > 65535:
        raise SourceError("address_refused", gettext_noop("The link is not a web address, so it was not followed."))
    try:
        answers = socket.getaddrinfo(url.raw_host, None, type=socket.SOCK_STREAM)
    except OSError as error:
        raise httpx2.ConnectError("unknown host") from error
    addresses = list(dict.fromkeys(str(answer[4][0]) for answer in answers))
    trusted = url.host == trusted_host or url.netloc.decode() in settings.PRIVATE_FILE_HOSTS
    if not trusted and not all(map(is_public, addresses)):
        message = gettext_noop(
            "The link leads to %(host)s, which is not a public address, so it was not followed. "
            "Attach the file by hand."
        )
        raise SourceError("address_refused", message, host=url.host)
    return addresses
