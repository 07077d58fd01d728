"""The options of `serve`."""

from pydantic import Field

from tightknit.declared import Options


class ServeOptions(Options):
    root: list[str] = Field(default_factory=list)
    """A folder or URL that jobs may read and write. Give it again for more. Default: the working folder."""
    profile: list[str] = Field(default_factory=list)
    """A cluster profile that jobs may name. Give it again for more."""
    jobs: int = Field(2, ge=1, le=1024)
    """How many jobs run at once."""
    retries: int = Field(3, ge=0, le=100)
    """How often a job is tried again after a failure that is not its input's fault."""
    retry_pause: float = Field(5.0, ge=0, le=3600)
    """Seconds before the first retry. Each later pause is four times as long, up to an hour."""
    host: str = "127.0.0.1"
    """The address to listen on."""
    port: int = Field(8750, ge=0, le=65535)
    """The port to listen on. 0 takes a free one."""
    tls_cert: str | None = None
    """A PEM certificate, for HTTPS."""
    tls_key: str | None = None
    """The certificate's key."""
    plain_http: bool = False
    """Listen beyond loopback without TLS."""
