"""Reads settings from environment variables, and refuses a value that cannot be meant."""

import ipaddress
import os
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

import dj_database_url

from citedrag.errors import Refusal

LOOPBACK_NAMES = ["localhost", "127.0.0.1", "[::1]"]
DEFAULT_PORTS = {"http": 80, "https": 443}


def text(name: str, default: str = "") -> str:
    return os.environ.get(name, default).strip()


def words(name: str) -> list[str]:
    return text(name).replace(",", " ").split()


def choice(name: str, default: str, *others: str) -> str:
    value = text(name).lower() or default
    if value not in (default, *others):
        raise _invalid(name, "one of " + ", ".join((default, *others)))
    return value


def flag(name: str) -> bool:
    return choice(name, "0", "1", "false", "true", "no", "yes", "off", "on") in ("1", "true", "yes", "on")


def number(name: str, default: int) -> int:
    value = text(name) or str(default)
    if not value.isdecimal() or int(value) < 1:
        raise _invalid(name, "a whole number above zero")
    return int(value)


def folder(name: str, default: Path) -> Path:
    return Path(text(name)).expanduser().resolve() if text(name) else default


def cores() -> int:
    """Those that this process may use, which in a container can be far fewer than the machine's."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def time_zone() -> str:
    try:
        return ZoneInfo(text("CITEDRAG_TIME_ZONE") or "UTC").key
    except (ZoneInfoNotFoundError, ValueError, OSError):
        raise _invalid("CITEDRAG_TIME_ZONE", "a zone name such as Europe/Berlin") from None


def database() -> dict[str, Any] | None:
    if not (url := text("DATABASE_URL")):
        return None
    try:
        found = dict(dj_database_url.parse(url))
    except ValueError:
        found = {}
    if found.get("ENGINE") != "django.db.backends.postgresql" or not found.get("NAME"):
        raise _invalid("DATABASE_URL", "like postgresql://USER:PASSWORD@HOST:5432/NAME, with punctuation %-encoded")
    return found


def s3_storage() -> dict[str, Any] | None:
    """Keys come from the AWS_* variables and files that boto3 reads by itself."""
    if not (bucket := text("CITEDRAG_S3_BUCKET")):
        return None
    options = {
        "bucket_name": bucket,
        "endpoint_url": text("CITEDRAG_S3_ENDPOINT") or None,
        "location": text("CITEDRAG_S3_PREFIX").strip("/"),
        "max_memory_size": 8 * 2**20,  # the default keeps a whole download in memory
    }
    return {"BACKEND": "storages.backends.s3.S3Storage", "OPTIONS": options}


def public_url() -> str:
    """Spelled as a browser spells it in the Origin header."""
    if not (value := text("CITEDRAG_PUBLIC_URL")):
        return ""
    invalid = _invalid("CITEDRAG_PUBLIC_URL", "like https://papers.example.org, with no path")
    try:
        url = urlsplit(value)
        host, port = (url.hostname or "").encode("idna").decode(), url.port
    except ValueError:
        raise invalid from None
    if url.scheme not in DEFAULT_PORTS or not host or url.path.strip("/") or url.query or url.username:
        raise invalid
    return f"{url.scheme}://{url_host(host)}" + (f":{port}" if port not in (None, DEFAULT_PORTS[url.scheme]) else "")


def url_host(host: str) -> str:
    return f"[{host}]" if ":" in host else host


def allowed_hosts(public: str) -> list[str]:
    public_host = [url_host(urlsplit(public).hostname or "")] if public else []
    return [*LOOPBACK_NAMES, *public_host, *words("CITEDRAG_ALLOWED_HOSTS")]


def trusted_proxies(public: str) -> list[ipaddress.IPv4Network | ipaddress.IPv6Network]:
    """Whose X-Forwarded-For is believed. Without a public URL there is no proxy."""
    networks = words("CITEDRAG_TRUSTED_PROXIES") or (["127.0.0.0/8", "::1"] if public else [])
    try:
        return [ipaddress.ip_network(network, strict=False) for network in networks]
    except ValueError:
        raise _invalid("CITEDRAG_TRUSTED_PROXIES", "addresses or networks such as 10.0.0.5, 10.1.0.0/16") from None


def _invalid(name: str, expected: str) -> Refusal:
    # The value is left out: it may hold a password.
    return Refusal("invalid_setting", f"{name} must be {expected}.")
