"""Talk to a running service."""

import fcntl
import os
import ssl
from contextlib import suppress
from typing import Any

import httpx

from tightknit.errors import InputError
from tightknit_jobs.service.state import State

_TOKEN = "TIGHTKNIT_TOKEN"


class Unreachable(OSError):
    """No service answers, which may pass."""


class Client:
    """Without a URL, of the service that runs on `state`."""

    def __init__(self, state: State, url: str | None = None) -> None:
        self._state, self._url = state, url
        # No proxy gets to see the token. The system's certificates count, and SSL_CERT_FILE.
        self._http = httpx.Client(timeout=60, trust_env=False, verify=ssl.create_default_context())

    def request(self, method: str, path: str, **details: Any) -> httpx.Response:
        url, token = self._credentials()
        try:
            response = self._http.request(
                method, url + path, headers={"Authorization": f"Bearer {token}"}, **details
            )
        except (httpx.InvalidURL, httpx.UnsupportedProtocol):
            raise InputError("--url is not the URL of a service. Give one like https://host:8750.") from None
        except httpx.TransportError as error:
            raise Unreachable(
                f"No service answers at {url} ({error}). Start one with `tightknit serve`."
            ) from None
        if response.is_success:
            return response
        ours = response.headers.get("content-type") == "application/json"
        cause = response.json().get("detail") if ours else f"{response.status_code} {response.reason_phrase}"
        raise (InputError if response.is_client_error else OSError)(cause)

    def get(self, path: str, **query: Any) -> Any:
        return self.request("GET", path, params=query).json()

    def _credentials(self) -> tuple[str, str]:
        local = self._local_url()
        url = (self._url or local or "").rstrip("/")
        if not url:
            raise Unreachable(
                f"No service runs on {self._state.path}. "
                "Start one with `tightknit serve`, or give --state or --url."
            )
        # The token on this disk goes to this machine's service, and to no other.
        token = os.environ.get(_TOKEN, "").strip() or (self._state.read_token() if url == local else None)
        if not (token and token.isascii() and token.isprintable()):
            raise InputError(f"The service at {url} needs its token. Put it in the variable {_TOKEN}.")
        return url, token

    def _local_url(self) -> str | None:
        """A killed service leaves its address behind, but not its lock."""
        with suppress(FileNotFoundError), self._state.lock.open() as lock:
            try:
                fcntl.flock(lock, fcntl.LOCK_SH | fcntl.LOCK_NB)
            except BlockingIOError:
                return self._state.address.read_text()
        return None
