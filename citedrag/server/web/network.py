"""The listening socket, and the names under which it may be reached."""

import errno
import ipaddress
import socket
import time

import psutil

from citedrag.environment import url_host
from citedrag.errors import Refusal

SECONDS_FOR_PREDECESSOR = 2  # a web process whose supervisor was killed holds the port a moment longer


def listen(host: str, port: int) -> socket.socket:
    """The supervisor keeps the socket, so that requests wait, and are not refused, while the web process restarts."""
    deadline = time.monotonic() + SECONDS_FOR_PREDECESSOR
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    while True:
        try:
            return socket.create_server((host, port), family=family, backlog=2048, dualstack_ipv6=host == "::")
        except (OSError, OverflowError, ValueError, TypeError) as error:
            if getattr(error, "errno", None) != errno.EADDRINUSE:
                reason = str(getattr(error, "strerror", None) or error).partition(" (")[0]
                message = f"Cannot listen on {host} port {port} ({reason}); choose another --host or --port."
                raise Refusal("cannot_listen", message) from error
            if time.monotonic() > deadline:
                message = f"Port {port} is already in use; stop the program that has it, or choose another with --port."
                raise Refusal("port_busy", message) from error
            time.sleep(0.1)


def is_loopback(listener: socket.socket) -> bool:
    return ipaddress.ip_address(listener.getsockname()[0]).is_loopback


def own_names(listener: socket.socket, host: str) -> list[str]:
    """What people may type to reach this socket. Any other Host header is still refused."""
    address = listener.getsockname()[0]
    if not ipaddress.ip_address(address).is_unspecified:
        return [url_host(host), url_host(address)]
    interfaces = [each for addresses in psutil.net_if_addrs().values() for each in addresses]
    addresses = [each.address for each in interfaces if each.family in (socket.AF_INET, socket.AF_INET6)]
    name = socket.gethostname()
    return [name, f"{name}.local", *(url_host(each) for each in addresses if "%" not in each)]


def local_url(listener: socket.socket) -> str:
    address, port = listener.getsockname()[:2]
    host = "127.0.0.1" if ipaddress.ip_address(address).is_unspecified else address
    return f"http://{url_host(host)}:{port}"
