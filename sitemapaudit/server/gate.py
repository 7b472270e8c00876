"""What every request must pass first: its Host, its Origin and its size."""

from collections.abc import Collection
from ipaddress import ip_address
from urllib.parse import urlsplit

from starlette.datastructures import Headers, MutableHeaders
from starlette.exceptions import HTTPException
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

_MIB = 1024 * 1024
MAX_MCP_BYTES = 8 * _MIB
_MAX_BYTES = {"/api/validate": 56 * _MIB, "/api/tidy": 56 * _MIB, "/tools/mcp": MAX_MCP_BYTES}
_MAX_OTHER_BYTES = 16 * 1024
_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src data:; base-uri 'none'; "
    "form-action 'none'; frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "no-referrer",
}


class Gate:
    def __init__(self, app: ASGIApp, host_names: Collection[str]) -> None:
        self._app = app
        self._names = {"localhost", *(name.lower() for name in host_names)}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self._app(scope, receive, send)
            return
        headers, room = Headers(scope=scope), _MAX_BYTES.get(scope["path"], _MAX_OTHER_BYTES)
        too_large = HTTPException(413, f"The request is over {room:,} bytes.")
        refusal = self._refusal(headers)
        if not refusal and int(headers.get("content-length", 0)) > room:
            refusal = too_large
        if refusal:
            await JSONResponse({"detail": refusal.detail}, refusal.status_code)(
                scope, receive, send
            )
            return

        async def receive_within_limit() -> Message:
            nonlocal room
            message = await receive()
            room -= len(message.get("body", b""))
            if room < 0:
                raise too_large
            return message

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        await self._app(scope, receive_within_limit, send_with_headers)

    def _refusal(self, headers: Headers) -> HTTPException | None:
        """Another site's page must not reach us, by DNS rebinding or from its own origin."""
        host, origin = headers.get("host", "").lower(), headers.get("origin")
        try:
            name = urlsplit(f"//{host}").hostname or ""
            if name not in self._names:
                ip_address(name)  # Rebinding needs a name, so any plain address is safe.
        except ValueError:
            return HTTPException(421, "Unknown Host. Start the server with --public-name NAME.")
        if origin is not None and origin.lower().partition("://")[2] != host:
            return HTTPException(403, "Requests from another origin are refused.")
        return None
