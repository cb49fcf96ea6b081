"""What the `http` and `mcp` routers share: one HTTP client, and what its failures mean."""

import ipaddress
import re
import ssl
import time
from collections.abc import Mapping
from email.utils import mktime_tz, parsedate_tz
from typing import TYPE_CHECKING, Any
from urllib.parse import urlsplit

from navfit_core import InputError
from navfit_core.kit import TryAgain, import_extra
from navfit_plugins.routers.placeholders import has_placeholder

if TYPE_CHECKING:
    import httpx2

BUSY_STATUSES = (429, 502, 503, 504)


def http_client(url: str, headers: Mapping[str, str], **options: Any) -> "httpx2.AsyncClient":
    """It would time each read and not the whole call, so the deadline is left to the core."""
    httpx = import_extra("httpx2", "http")
    # A client that is given a transport takes no proxy from the environment.
    transport = httpx.AsyncHTTPTransport() if _is_loopback(urlsplit(url).hostname or "") else None
    client: httpx2.AsyncClient = httpx.AsyncClient(
        headers=headers, timeout=None, follow_redirects=False, transport=transport, **options
    )
    return client


def _is_loopback(host: str) -> bool:
    try:
        address = ipaddress.ip_address(host)
    except ValueError:
        return host.rstrip(".").rpartition(".")[2] == "localhost"
    address = getattr(address, "ipv4_mapped", None) or address
    return address.is_loopback or address.is_unspecified


def check_url(url: str) -> None:
    try:
        parts = urlsplit(url)
        fixed = not has_placeholder(parts.netloc) and parts.port != 0
        usable = fixed and parts.scheme in ("http", "https") and parts.hostname
    except ValueError:
        usable = False
    if not usable or not url.isprintable():
        raise InputError("url must start with a fixed address, as in http://localhost:8000/search")


def checked_headers(headers: Mapping[str, str] | None) -> dict[str, str]:
    """Names in lower case, and values without the line end that a secret's file leaves."""
    checked = {name.lower(): value.strip() for name, value in (headers or {}).items()}
    for name, value in checked.items():
        if not re.fullmatch(r"[\w!#$%&'*+.^`|~-]+", name, re.A) or re.search(r"[^\t -~]", value):
            raise InputError(f"the header {name!r} must be one line of ASCII")
    return checked


def status_failure(response: "httpx2.Response", said: str = "") -> Exception:
    status = f"HTTP {response.status_code} {response.reason_phrase}".strip()
    message = f"{status}: {said}" if said else status
    if response.status_code in BUSY_STATUSES:
        return TryAgain(message, after_s=_seconds(response.headers.get("retry-after", "")))
    return RuntimeError(message)


def _seconds(retry_after: str) -> float | None:
    """The header is a number of seconds, or a date."""
    if re.fullmatch(r"[0-9]+(\.[0-9]+)?", retry_after):
        return float(retry_after)
    date = parsedate_tz(retry_after)
    return max(0.0, mktime_tz(date) - time.time()) if date else None


def network_failure(error: BaseException) -> Exception:
    """The outermost error names the kind, and the innermost the cause."""
    httpx, chain = import_extra("httpx2", "http"), [error]
    while inner := chain[-1].__cause__ or chain[-1].__context__:
        chain.append(inner)
    message = f"{type(error).__name__}: {str(chain[-1]) or error}".removesuffix(": ")
    lost = any(isinstance(each, httpx.NetworkError | httpx.RemoteProtocolError) for each in chain)
    if lost and not any(isinstance(each, ssl.SSLCertVerificationError) for each in chain):
        return TryAgain(message)
    return RuntimeError(message)
