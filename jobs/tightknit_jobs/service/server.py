"""Start the service."""

import ipaddress
import logging
import socket
import ssl
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

import uvicorn
from filelock import FileLock, Timeout

from tightknit.errors import InputError
from tightknit_jobs.service.access import allow
from tightknit_jobs.service.app import make_app
from tightknit_jobs.service.database import Database
from tightknit_jobs.service.options import ServeOptions
from tightknit_jobs.service.queue import Queue
from tightknit_jobs.service.state import State
from tightknit_jobs.service.supervisor import Supervisor
from tightknit_jobs.service.timetable import Timetable

_log = logging.getLogger("tightknit.service")


def serve(state: State, options: ServeOptions) -> None:
    """Serve until a signal says to stop."""
    access = allow(options.root or [str(Path.cwd())], options.profile, state.path)
    _check_certificate(options)
    state.create()
    with _alone(state), closing(Database(state.database)) as database, _listening(options) as (listener, url):
        queue = Queue(database, options.retries, options.retry_pause)
        supervisor = Supervisor(state, queue, Timetable(database), access, options.jobs)
        config = uvicorn.Config(
            make_app(supervisor, state.read_token()),
            log_level="warning",
            ws="none",
            timeout_graceful_shutdown=5,
            ssl_certfile=options.tls_cert,
            ssl_keyfile=options.tls_key,
        )
        state.address.write_text(url)
        _log.info("Serving %s at %s. The token is in %s.", ", ".join(access.roots), url, state.token)
        with supervisor.supervising():
            try:
                uvicorn.Server(config).run([listener])
            finally:
                # Clients must not take the token to whoever has this port next.
                state.address.unlink(missing_ok=True)


@contextmanager
def _alone(state: State) -> Iterator[None]:
    try:
        with FileLock(state.lock, timeout=1):
            state.address.unlink(missing_ok=True)
            yield
    except Timeout:
        raise InputError(f"A service is running on {state.path} already. Choose another --state.") from None


@contextmanager
def _listening(options: ServeOptions) -> Iterator[tuple[socket.socket, str]]:
    try:
        family, *_, address = socket.getaddrinfo(options.host, options.port, type=socket.SOCK_STREAM)[0]
        host = ipaddress.ip_address(address[0])
        if not (host.is_loopback or options.tls_cert or options.plain_http):
            raise InputError(
                f"On {options.host} the token would cross the network in the clear. Give --tls-cert and "
                "--tls-key, or --plain-http where a proxy or a private network protects it."
            )
        listener = socket.create_server(address[:2], family=family, backlog=2048)
    except OSError as error:
        raise InputError(
            f"The service cannot listen on {options.host}:{options.port}: {error.strerror}. "
            "Choose another --host or --port."
        ) from None
    name = "localhost" if host.is_unspecified else f"[{host}]" if ":" in options.host else options.host
    with listener:
        yield listener, f"{'https' if options.tls_cert else 'http'}://{name}:{listener.getsockname()[1]}"


def _check_certificate(options: ServeOptions) -> None:
    try:
        if options.tls_cert:
            ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER).load_cert_chain(options.tls_cert, options.tls_key)
    except OSError as error:
        raise InputError(f"--tls-cert and --tls-key are not a PEM certificate and its key: {error}") from None
