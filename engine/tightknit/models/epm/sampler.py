"""EPM for the chain coordinator: a collapsed sampler over the Poisson counts behind the cells."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from tightknit.arrays import Ints
from tightknit.graph.adjacency import Adjacency
from tightknit.models.epm.counts import Counts, Filling, tally
from tightknit.models.epm.predictor import OverlapDraw, OverlapPredictor
from tightknit.models.epm.priors import Priors, group_rates, resampled
from tightknit.models.epm.sweep import NO_PARTNERS, sweep
from tightknit.models.epm.tiles import Dealing, Tile, cut_tiles
from tightknit.models.sampler import Chain, Draw, Effort, Grouping, Observed, Sampler, State, Traces
from tightknit.runtime.streams import generator

_START, _SWEEP = 0, 1
_CYCLE = 16
_MERGES_AT = (3, 5, 13, 15)
_SPLIT_AT = 6
_SEARCH_SHARE = 0.85


class EPM(Sampler):
    @cached_property
    def _dealing(self) -> Dealing:
        return Dealing.of(self.data.edges)

    @cached_property
    def _tiles(self) -> list[Tile]:
        return cut_tiles(self.data, self._dealing, self.runtime)

    @classmethod
    def effort(cls, data: Observed, warm: bool) -> Effort:
        edges = max(1, data.edges.edges)
        sweeps = int(np.clip(200_000_000 // edges, 80, 400))
        chains = int(np.clip(500_000 // edges, 1, 8))
        draws = int(np.clip(40_000_000 // (edges + data.edges.vertices), 3, 160))
        return Effort(sweeps // 2 if warm else sweeps, chains, draws, burn_in_share=0.6)

    def start(self, chain: Chain, groups: Ints | None) -> State:
        from tightknit.models.epm.start import clusters, first_fillings

        graph, rng = self.data.edges, generator(*chain, _START)
        labels = clusters(graph, groups, rng, self.runtime)
        counts = self._tally(first_fillings(self._tiles, self._dealing, labels, rng))
        priors = Priors(10 / graph.shape[0], 10 / graph.shape[1], 1.0, 1.0)
        for _ in range(5):
            priors = self._learn(priors, counts, rng)
        return _state(counts, priors, chain, 0.0)

    def step(self, state: State, chain: Chain, sweeps: range, burn_in: int) -> tuple[State, Traces]:
        counts, priors = Counts.of(state, self._dealing), Priors(*state["priors"].tolist())
        rows = []
        for number in sweeps:
            rng = generator(*chain, _SWEEP, number)
            counts, fit = self._sweep(counts, priors, number, burn_in, rng)
            priors = self._learn(priors, counts, rng)
            rows.append((fit, np.count_nonzero(counts.sizes), counts.sizes.sum(), *priors))
        names = ("log_likelihood", "groups", "counts", "alpha", "column_alpha", "gamma", "c")
        traces = dict(zip(names, np.array(rows, np.float64).T, strict=True))
        if not self.data.edges.two_sided:
            del traces["column_alpha"]
        return _state(counts, priors, chain, rows[-1][0]), traces

    def _sweep(
        self, counts: Counts, priors: Priors, number: int, burn_in: int, rng: np.random.Generator
    ) -> tuple[Counts, float]:
        from tightknit.models.epm.reshaping import halved, merged, paired

        dealing, weights, runtime = self._dealing, priors.weights(self.data.edges), self.runtime
        phase, last = number % _CYCLE, _SEARCH_SHARE * burn_in
        if phase == _SPLIT_AT and number + _CYCLE - _SPLIT_AT + 6 <= last:
            counts = self._tally(halved(self._tiles, counts, dealing, rng))
        merging = phase in _MERGES_AT and number < last
        partners = paired(counts, rng, runtime) if merging else NO_PARTNERS
        keys = rng.integers(2**63, size=len(self._tiles), dtype=np.uint64)
        swept = sweep(self._tiles, dealing, counts, weights, priors.gamma, partners, keys, runtime)
        counts = swept.counts
        if merging:
            counts = self._tally(merged(counts, partners, swept.certainty, weights, dealing, runtime))
        return counts, swept.log_likelihood

    def _tally(self, fillings: list[Filling]) -> Counts:
        return tally(self._tiles, fillings, self._dealing, self.runtime)

    def _learn(self, priors: Priors, counts: Counts, rng: np.random.Generator) -> Priors:
        return resampled(priors, self.data.edges, counts.sizes, counts.lists, self._dealing.row_places, rng)

    def draw(self, state: State) -> Draw:
        from scipy.sparse import vstack

        counts, weights = (
            Counts.of(state, self._dealing),
            Priors(*state["priors"].tolist()).weights(self.data.edges),
        )
        members = vstack([each.matrix(len(counts.sizes)) for each in counts.lists], "csr")[
            self._dealing.positions()
        ]
        members.sort_indices()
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
        from tightknit.models.epm.grouping import consensus

        best = max(draws, key=lambda chain: sum(draw["fit"][0] for draw in chain))
        return consensus([OverlapDraw.of(draw) for draw in best], self.data.edges)

    @classmethod
    def predictor(cls, draws: Sequence[Draw], edges: Adjacency) -> OverlapPredictor:
        return OverlapPredictor([OverlapDraw.of(draw) for draw in draws])


def _state(counts: Counts, priors: Priors, chain: Chain, fit: float) -> State:
    return {
        **counts.arrays(),
        "priors": np.array(priors),
        "chain": np.array(chain[1:]),
        "fit": np.array([fit]),
    }
