"""The `http` router: an endpoint that answers in JSON."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal
from urllib.parse import quote

import msgspec

from navfit_core.kit import Positive, Text, import_extra
from navfit_plugins.routers.network import (
    check_url,
    checked_headers,
    http_client,
    network_failure,
    status_failure,
)
from navfit_plugins.routers.placeholders import Request, fill_data, fill_text, has_placeholder
from navfit_plugins.routers.replies import Ask, Json, Started, flooded

if TYPE_CHECKING:
    import httpx2

_TEXT_TYPES = ("text/plain", "text/markdown")
_JSON_LINES_TYPES = ("/x-ndjson", "/ndjson", "/jsonl", "/x-jsonlines", "/jsonlines")


def http(
    folder: Path,
    *,
    url: str,
    method: Literal["GET", "POST", "PUT"] | None = None,
    body: dict[str, Any] | list[Any] | None = None,
    headers: dict[str, Text] | None = None,
    max_output_mb: Positive = 8,
) -> Started:
    """An HTTP endpoint that answers in JSON."""
    httpx = import_extra("httpx2", "http")
    check_url(url)
    sent = checked_headers(headers)
    method = method or ("GET" if body is None and has_placeholder(url) else "POST")
    has_body = body is not None or method != "GET"
    if has_body:
        sent.setdefault("content-type", "application/json")

    async def ask(client: "httpx2.AsyncClient", request: Request) -> bytes:
        data = request if body is None else fill_data(body, request)
        content = msgspec.json.encode(data) if has_body else None
        received = bytearray()
        try:
            address = fill_text(url, request, _escaped)
            async with client.stream(method, address, content=content) as response:
                async for chunk in response.aiter_bytes():
                    received += chunk
                    if len(received) > max_output_mb * 2**20:
                        raise ValueError(flooded(max_output_mb))
        except httpx.HTTPError as error:
            raise network_failure(error) from None
        return _received(response, bytes(received))

    @asynccontextmanager
    async def started() -> AsyncIterator[Ask]:
        async with http_client(url, sent) as client:
            await _load_backend()
            yield lambda request: ask(client, request)

    return started()


async def _load_backend() -> None:
    """The client would have anyio import its event loop's code during the first timed call."""
    await import_extra("anyio", "http").sleep(0)


def _received(response: "httpx2.Response", data: bytes) -> bytes:
    if response.has_redirect_location:
        target = response.headers["location"]
        raise status_failure(response, f"redirects are not followed; if it is right, use {target}")
    if not response.is_success:
        raise status_failure(response, data.decode(errors="replace"))
    kind = response.headers.get("content-type", "").partition(";")[0].strip().lower()
    if response.status_code == 204:
        return b""
    if kind in _TEXT_TYPES:
        charset = response.charset_encoding and response.encoding
        return data.decode(charset).encode() if charset else data
    if kind.endswith(_JSON_LINES_TYPES):  # a list, even where it has one line or none
        return Json(b"[%s]" % b",".join(line for line in data.splitlines() if line.strip()))
    return Json(data)


def _escaped(text: str) -> str:
    # As a segment of a path, bare dots would step up.
    return text.replace(".", "%2E") if text in (".", "..") else quote(text, safe="")
