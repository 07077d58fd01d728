"""Turn away every request without the token, before its body is read."""

import base64
import binascii
import secrets

from starlette.datastructures import Headers
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Receive, Scope, Send

_OPEN = "/health"
_REFUSAL = (
    "The token is missing or wrong. Send the content of the file `token` in the service's state folder as "
    "'Authorization: Bearer TOKEN', or give it to a browser as the password."
)


class Guard:
    def __init__(self, app: ASGIApp, token: str) -> None:
        self._app, self._token = app, token.encode()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if (
            scope["type"] == "lifespan"
            or scope["path"] == _OPEN
            or secrets.compare_digest(_given(scope), self._token)
        ):
            await self._app(scope, receive, send)
        else:
            refusal = JSONResponse({"detail": _REFUSAL}, 401, {"WWW-Authenticate": 'Basic realm="tightknit"'})
            await refusal(scope, receive, send)


def _given(scope: Scope) -> bytes:
    scheme, _, credentials = Headers(scope=scope).get("authorization", "").partition(" ")
    if scheme.lower() == "bearer":
        return credentials.encode()
    # A browser adds its password to requests that other sites make it send, so that only ever reads.
    if scheme.lower() == "basic" and scope.get("method") == "GET":
        try:
            return base64.b64decode(credentials.encode()).partition(b":")[2]
        except binascii.Error:
            pass
    return b""
