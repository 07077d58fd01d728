"""EPM for the chain coordinator: a collapsed sampler over the Poisson counts behind the cells."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from tightknit.arrays import Ints
from tightknit.graph.adjacency import Adjacency
from tightknit.models.epm.counts import Counts, Lists, learned
from tightknit.models.epm.grouping import consensus
from tightknit.models.epm.predictor import OverlapDraw, OverlapPredictor
from tightknit.models.epm.priors import group_rates
from tightknit.models.epm.search import first_counts, searching_sweep
from tightknit.models.epm.sweep import sweep
from tightknit.models.epm.tiles import Tiling, cut_tiles
from tightknit.models.sampler import Chain, Draw, Effort, Grouping, Observed, Sampler, State, Traces
from tightknit.runtime.streams import generator

_START, _SWEEP = 0, 1
_SEARCH_SHARE = 0.85
_MOST_SEARCH = 150
_TRACES = ("log_likelihood", "groups", "counts", "alpha", "column_alpha", "gamma", "c")


class EPM(Sampler):
    @cached_property
    def _tiling(self) -> Tiling:
        return cut_tiles(self.data, self.runtime)

    @classmethod
    def effort(cls, data: Observed, warm: bool) -> Effort:
        edges = max(1, data.edges.edges)
        sweeps = max(np.clip(200_000_000 // edges, 100, 350), min(700, 1_000_000 // edges))
        # Chains settle on different groups, so several short ones predict better than one long one.
        chains = np.clip(500_000 // edges, 1, 8)
        size = edges + data.edges.vertices
        draws = max(min(160, 30_000_000 // size), np.clip(200_000_000 // size, 3, 6))
        # A warm start keeps enough sweeps for one cycle of splits and merges.
        return Effort(int(sweeps * 0.6 if warm else sweeps), int(chains), int(draws), burn_in_share=0.65)

    def start(self, chain: Chain, groups: Ints | None) -> State:
        return _state(first_counts(self._tiling, groups, generator(*chain, _START)), chain, 0.0)

    def step(self, state: State, chain: Chain, sweeps: range, burn_in: int) -> tuple[State, Traces]:
        tiling, rows = self._tiling, []
        counts, stop = Counts.of(state, tiling.dealing), min(_MOST_SEARCH, int(_SEARCH_SHARE * burn_in))
        for number in sweeps:
            rng = generator(*chain, _SWEEP, number)
            if number < stop:
                counts, fit = searching_sweep(tiling, counts, number, stop, rng)
            else:
                counts, fit, _ = sweep(tiling, counts, rng)
            counts = learned(tiling, counts, rng)
            rows.append((fit, np.count_nonzero(counts.sizes), counts.sizes.sum(), *counts.priors))
        traces = dict(zip(_TRACES, np.array(rows, np.float64).T, strict=True))
        if not self.data.edges.two_sided:
            del traces["column_alpha"]
        return _state(counts, chain, rows[-1][0]), traces

    def draw(self, state: State) -> Draw:
        from scipy.sparse import vstack

        dealing = self._tiling.dealing
        counts = Counts.of(state, dealing)
        weights = counts.priors.weights(self.data.edges)
        blocks = [Lists(*map(np.asarray, each)).matrix(len(counts.sizes)) for each in counts.lists]
        members = vstack(blocks, "csr")[dealing.positions]
        return {
            "lengths": np.diff(members.indptr).astype(np.int32),
            "groups": members.indices.astype(np.int32, copy=False),
            "counts": members.data,
            "rates": weights.scale * group_rates(weights, counts.sizes),
            "alphas": np.array(weights[:2]),
            "floor": np.array([weights.scale * weights.fresh * weights.row_alpha * weights.column_alpha]),
            "chain": state["chain"],
            "fit": state["fit"],
        }

    def grouping(self, draws: Sequence[Sequence[Draw]]) -> Grouping:
        best = max(draws, key=lambda chain: sum(draw["fit"][0] for draw in chain))
        reference = max(best, key=lambda draw: draw["fit"][0])
        others = [OverlapDraw.of(draw) for chain in draws if chain is not best for draw in chain]
        return consensus(list(map(OverlapDraw.of, best)), OverlapDraw.of(reference), others, self.data.edges)

    @classmethod
    def predictor(cls, draws: Sequence[Draw], edges: Adjacency) -> OverlapPredictor:
        return OverlapPredictor([OverlapDraw.of(draw) for draw in draws])


def _state(counts: Counts, chain: Chain, fit: float) -> State:
    return {**counts.arrays(), "chain": np.array(chain[1:]), "fit": np.array([fit])}
