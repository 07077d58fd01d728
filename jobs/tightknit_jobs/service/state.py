"""The service's own folder: its token, its database, its logs and its address."""

import secrets
from dataclasses import dataclass
from pathlib import Path

from tightknit.errors import InputError

_SHORTEST_TOKEN = 16


@dataclass(frozen=True)
class State:
    path: Path

    @property
    def database(self) -> Path:
        return self.path / "service.db"

    @property
    def token(self) -> Path:
        return self.path / "token"

    @property
    def address(self) -> Path:
        """Holds the URL of the running service, for clients on this machine."""
        return self.path / "address"

    @property
    def lock(self) -> Path:
        return self.path / "lock"

    def log(self, job: int) -> Path:
        return self.path / "logs" / f"{job}.log"

    def create(self) -> None:
        """Make what is not there yet, for the owner's eyes only."""
        self.path.mkdir(mode=0o700, parents=True, exist_ok=True)
        self.log(0).parent.mkdir(mode=0o700, exist_ok=True)
        for file in (self.database, self.token):
            if not file.exists():
                file.touch(mode=0o600)
        if not self.token.stat().st_size:
            self.token.write_text(f"{secrets.token_urlsafe(32)}\n")
        if self.token.stat().st_mode & 0o077:
            raise InputError(
                f"Other users can read {self.token}. Delete it for a new token, or chmod it to 600."
            )

    def read_token(self) -> str:
        token = self.token.read_text().strip()
        if len(token) < _SHORTEST_TOKEN or not token.isascii():
            raise InputError(
                f"{self.token} holds no usable token. Delete it, and start the service for a new one."
            )
        return token
