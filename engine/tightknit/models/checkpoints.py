"""A chain's progress in Zarr, from which an interrupted run goes on exactly."""

from dataclasses import dataclass, field

import numpy as np
from upath import UPath

from tightknit.arrays import Floats
from tightknit.errors import Damaged
from tightknit.models.posterior import pack_draws, unpack_draws
from tightknit.models.sampler import Draw, State, Traces
from tightknit.storage.chunked import create_group, read_arrays, write_arrays
from tightknit.storage.folder import seal, sealed_at
from tightknit.storage.places import remove


@dataclass(frozen=True, eq=False)
class Run:
    """One chain, so far."""

    state: State
    sweeps: int = 0
    traces: dict[str, Floats] = field(default_factory=dict)
    draws: tuple[Draw, ...] = ()

    def extended(self, state: State, sweeps: int, traces: Traces, draws: tuple[Draw, ...]) -> "Run":
        joined = {name: np.append(self.traces.get(name, ()), values) for name, values in traces.items()}
        return Run(state, sweeps, joined, self.draws + draws)


def save_run(run: Run, folder: UPath) -> None:
    """Seal the new checkpoint before the old one goes, so that a kill leaves one of them whole."""
    path = folder / f"{run.sweeps:012}"
    remove(path)
    arrays = {
        **{f"state/{name}": np.asarray(values) for name, values in run.state.items()},
        **{f"traces/{name}": values for name, values in run.traces.items()},
        **{f"kept/{name}": values for name, values in pack_draws(run.draws).items()},
    }
    write_arrays(create_group(path), arrays)
    seal(path, "checkpoint", folder.name, {"sweeps": run.sweeps})
    for other in folder.iterdir():
        if other.name != path.name:
            remove(other)


def load_run(folder: UPath) -> Run | None:
    """The latest checkpoint that is whole. Without one a chain starts anew."""
    for path in sorted(folder.iterdir(), reverse=True) if folder.exists() else ():
        try:
            saved = sealed_at(path)
            if saved is not None:
                state, traces, kept = (read_arrays(saved, group) for group in ("state", "traces", "kept"))
                return Run(state, saved.manifest["sweeps"], traces, tuple(unpack_draws(kept)))
        except Damaged:
            continue
    return None
