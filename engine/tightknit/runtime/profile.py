"""Cluster profiles: small TOML files that say where a cluster is, or how to start one."""

import tomllib
from pathlib import Path
from typing import Any, Literal, Self

from pydantic import Field, model_validator

from tightknit.declared import Options
from tightknit.errors import InputError, within

ADDRESS_WAIT_SECONDS = 30.0


class Certificates(Options):
    """PEM files, by which each side proves itself to the other."""

    ca: str
    cert: str
    key: str


class Profile(Options):
    type: Literal["scheduler", "local", "kubernetes", "slurm", "pbs", "sge", "lsf", "oar", "moab", "htcondor"]
    """"scheduler" is a cluster that runs already. The others are started for one command."""
    address: str | None = None
    """Where the scheduler answers."""
    workers: int | None = Field(None, ge=1, le=4096)
    """How many workers to start, or to wait for."""
    wait: float = Field(600, gt=0)
    """How many seconds the workers may take to come."""
    tls: Certificates | None = None
    """Default: a cluster that is started beyond loopback gets certificates of its own, for that once."""
    options: dict[str, Any] = Field(default_factory=dict)
    """The keywords of Dask's class for this type of cluster."""

    @model_validator(mode="after")
    def _fits_its_type(self) -> Self:
        if self.type == "scheduler" and not self.address:
            raise ValueError('A profile of type "scheduler" needs an address')
        if self.address and self.type not in ("scheduler", "kubernetes"):
            raise ValueError(
                f'A profile of type "{self.type}" starts its own scheduler: leave out the address'
            )
        if self.tls and self.address and not self.address.startswith("tls://"):
            raise ValueError("With [tls], the address must start with tls://")
        return self


def names_profile(cluster: str) -> bool:
    return cluster.lower().endswith(".toml")


def read_toml(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror}. Check the path.") from None
    except ValueError as error:
        raise InputError(f"{path} is not valid TOML: {error}.") from None


def read_profile(file_name: str | Path) -> Profile:
    """The profile in a file. The paths of its certificates start at that file."""
    path = Path(file_name).expanduser()
    given = read_toml(path)
    with within(f"the cluster profile {path}"):
        profile = Profile.parse(given)
    if profile.tls is None:
        return profile
    files = {name: (path.parent / Path(file).expanduser()).absolute() for name, file in profile.tls}
    for name, file in files.items():
        if not file.is_file():
            raise InputError(f"The cluster profile {path} gives {file} as its TLS {name}: no such file.")
    certificates = Certificates.parse({name: str(file) for name, file in files.items()})
    return profile.model_copy(update={"tls": certificates})
