"""What a submitted job may reach: the operator's data roots and cluster profiles."""

import os
from contextlib import suppress
from pathlib import Path
from urllib.parse import unquote

from pydantic import BaseModel

from tightknit.errors import InputError
from tightknit.readers.inputs import input_files
from tightknit.runtime.opening import THIS_MACHINE
from tightknit.runtime.profile import names_profile, read_profile
from tightknit.storage.folder import MANIFEST
from tightknit.storage.places import is_local, place
from tightknit_jobs.plan import Plan


class Forbidden(InputError):
    """The job reaches beyond what the operator allows."""


class Access(BaseModel):
    roots: list[str]
    """Resolved folders, and URLs."""
    profiles: list[str]
    private: str
    """The service's own folder, which is out of bounds even inside a root."""

    @property
    def default_base(self) -> str | None:
        return next((root for root in self.roots if "://" not in root), None)

    def check(self, plan: Plan, thoroughly: bool) -> None:
        """Refuse a plan that names anything else. `thoroughly` also looks for links in its output."""
        written = [plan.output_address, *filter(None, [plan.scratch])]
        for address in (*plan.addresses, *written):
            self.check_address(address)
        for address in plan.addresses:
            self._check_input(address)
        if thoroughly:
            self._check_links(str(plan.output))
        self._check_cluster(plan)

    def check_address(self, address: str) -> None:
        # A URL is judged by its text alone: nothing is opened, or even imported, before it is allowed.
        if "://" in address:
            parts = unquote(address).replace("\\", "/").split("/")
            plain = ".." not in parts
            inside = plain and any(
                f"{address}/".startswith(f"{root}/") for root in self.roots if "://" in root
            )
        else:
            path = Path(os.path.realpath(address))
            inside = not path.is_relative_to(self.private) and any(map(path.is_relative_to, self.roots))
        # To fsspec, "::" chains one address to another.
        if not inside or "::" in address:
            raise Forbidden(
                f"{address} is outside the data roots that this service allows ({', '.join(self.roots)}), "
                "or leads there by a link. Move the data, or have the operator add a --root."
            )

    def _check_input(self, address: str) -> None:
        if os.path.lexists(Path(address, MANIFEST)):
            self._check_links(address)
        files = []
        # What is missing now may come before the job runs. The run reports it if it does not.
        with suppress(InputError):
            files = input_files([address])
        for file in files:
            self.check_address(file.path if is_local(file) else str(file))

    def _check_links(self, folder: str) -> None:
        pending, seen = [folder], set()
        while pending:
            if (real := os.path.realpath(pending.pop())) in seen or not Path(real).is_dir():
                continue
            seen.add(real)
            with os.scandir(real) as entries:
                for entry in entries:
                    if entry.is_symlink():
                        self.check_address(entry.path)
                    if entry.is_dir():
                        pending.append(entry.path)

    def _check_cluster(self, plan: Plan) -> None:
        if plan.cluster in (None, THIS_MACHINE):
            return
        on_disk = plan.cluster and names_profile(plan.cluster) and "://" not in plan.cluster
        if not (plan.cluster and on_disk and str(place(plan.cluster)) in self.profiles):
            raise Forbidden(
                f"The cluster {plan.cluster} is none of the profiles that this service allows "
                f"({', '.join(self.profiles) or 'it has none'}). Have the operator add a --profile."
            )
        most = read_profile(plan.cluster).workers or 1
        if (plan.job.workers or 0) > most:
            raise Forbidden(
                f"The profile {plan.cluster} allows `workers` up to {most}. Lower it, or leave it out."
            )


def allow(roots: list[str], profiles: list[str], private: Path) -> Access:
    """Check and resolve what the operator gives."""
    places = [place(root) for root in roots]
    for root in places:
        if is_local(root) and not root.is_dir():
            raise InputError(f"The data root {root} is not a folder. Check --root.")
    for profile in profiles:
        read_profile(profile)
    return Access(
        roots=[root.path if is_local(root) else str(root).rstrip("/") for root in places],
        profiles=[str(place(profile)) for profile in profiles],
        private=str(private.resolve()),
    )
