"""What the chains leave behind, and its layout in model.zarr."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from tightknit.arrays import Array, Floats
from tightknit.graph.adjacency import Adjacency
from tightknit.models.registry import sampler_of
from tightknit.models.sampler import Draw, Effort, Observed, Predictor


@dataclass(frozen=True, eq=False)
class Posterior:
    model: str
    data: Observed
    effort: Effort
    traces: Mapping[str, Floats]
    """Each of shape (chain, sweep), burn-in included."""
    draws: Sequence[Sequence[Draw]]
    """By chain."""

    @property
    def all_draws(self) -> list[Draw]:
        return [draw for chain in self.draws for draw in chain]

    def predictor(self) -> Predictor:
        return sampler_of(self.model).predictor(self.all_draws, self.data.edges)

    def arrays(self) -> dict[str, Array]:
        """The content of model.zarr. Draws come chain after chain, and every chain has as many."""
        traces = {f"traces/{name}": values for name, values in self.traces.items()}
        return {**traces, **pack_draws(self.all_draws)}


def saved_predictor(model: str, arrays: Mapping[str, Array], edges: Adjacency) -> Predictor:
    """The predictor of a saved result, from its model's name and arrays."""
    return sampler_of(model).predictor(unpack_draws(arrays), edges)


def pack_draws(draws: Sequence[Draw]) -> dict[str, Array]:
    """Draw d of NAME becomes `draws/NAME/values[offsets[d] : offsets[d + 1]]`."""
    packed = {}
    for name in draws[0] if draws else ():
        packed[f"draws/{name}/values"] = np.concatenate([draw[name] for draw in draws])
        packed[f"draws/{name}/offsets"] = np.cumsum([0, *(len(draw[name]) for draw in draws)])
    return packed


def unpack_draws(arrays: Mapping[str, Array]) -> list[Draw]:
    pieces = {
        name: np.split(arrays[f"draws/{name}/values"], arrays[f"draws/{name}/offsets"][1:-1])
        for name in sorted({key.split("/")[1] for key in arrays if key.startswith("draws/")})
    }
    return [dict(zip(pieces, values, strict=True)) for values in zip(*pieces.values(), strict=True)]
