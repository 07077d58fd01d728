"""IRM and R-IB. One sampler serves both: they differ in the law of a block, and in R-IB's relevances."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from typing import ClassVar

import numpy as np

from tightknit.arrays import Floats, Ints
from tightknit.graph.adjacency import Adjacency
from tightknit.models.blocks.blocks import Blocks, Priors
from tightknit.models.blocks.consensus import consensus
from tightknit.models.blocks.counts import Counts, Source
from tightknit.models.blocks.moves import move_vertices, new_key
from tightknit.models.blocks.parameters import (
    draw_block_priors,
    draw_rates,
    draw_side_priors,
    draw_weights,
    mean_b,
)
from tightknit.models.blocks.predictor import BlockDraw, BlockPredictor
from tightknit.models.blocks.search import MOST_GROUPS, Search
from tightknit.models.blocks.splits import split_and_merge
from tightknit.models.sampler import (
    Chain,
    Draw,
    Effort,
    Grouping,
    Observed,
    Predictor,
    Sampler,
    State,
    Traces,
)
from tightknit.runtime.streams import generator

_CROWDED = (
    f"The search tries {MOST_GROUPS} groups a side at most, and this graph may have more. "
    "For many small groups, use --model epm, or `mine`."
)


class BlockSampler(Sampler):
    poisson: ClassVar[bool] = False

    @classmethod
    def effort(cls, data: Observed, warm: bool) -> Effort:
        work = data.edges.edges + data.missing.edges // 4 + data.edges.vertices
        draws = int(np.clip(4e6 / data.edges.vertices, 10, 200))
        if data.small:
            # Chains settle on different fits, so several short ones predict better than one long one.
            return Effort(int(np.clip(1e7 / work, 100, 500)), 8 if work > 20_000 else 4, draws)
        sweeps = int(np.clip(6e7 / work, 60, 300))
        return Effort(sweeps // 6, 1, draws, 0.2) if warm else Effort(sweeps, 1, draws, 1 / 3)

    def start(self, chain: Chain, groups: Ints | None) -> State:
        rng = generator(*chain)
        search = Search(self.data, self.runtime, self.poisson, rng)
        blocks, priors = search.cold() if groups is None else search.warm(groups)
        cells = search.allow_for_missing(blocks)
        return {
            "groups": blocks.groups,
            "weights": draw_weights(priors, blocks, search.degrees, None),
            "rates": draw_rates(priors, blocks.block_counts(), cells, None),
            "priors": priors.to_array(),
        }

    def step(self, state: State, chain: Chain, sweeps: range, burn_in: int) -> tuple[State, Traces]:
        traces = defaultdict(list)
        for sweep in sweeps:
            state, fit = self.sweep(state, generator(*chain, sweep))
            priors, shape = Priors.from_array(state["priors"]), state["rates"].shape
            values = {"log_likelihood": fit, "groups": sum(shape[: len(priors.alpha)])}
            values |= {"rate_prior_a": priors.a, "rate_prior_b": priors.b}
            for side, prefix in enumerate(("row_", "column_") if self.data.edges.two_sided else ("",)):
                values[f"{prefix}concentration"] = priors.alpha[side]
                if self.poisson:
                    values[f"{prefix}evenness"] = priors.c[side]
            for name, value in values.items():
                traces[name].append(value)
        return state, {name: np.array(values, np.float64) for name, values in traces.items()}

    def sweep(self, state: State, rng: np.random.Generator) -> tuple[State, float]:
        """The next state, and the log-likelihood of this one."""
        source = Source(state["groups"], state["weights"], state["rates"], new_key(rng))
        # Not the arrays themselves, which would stay on the workers for as long as a draw keeps them.
        blocks = Blocks(self.runtime.share(Counts(self.data, source)), self.runtime, state["groups"])
        fit = blocks.fit - self._cost_of_no_edges(blocks, state["rates"])
        priors = draw_block_priors(Priors.from_array(state["priors"]), blocks, mean_b(self.data), rng)
        split_and_merge(blocks, priors, rng)
        rates = draw_rates(priors, blocks.block_counts(), blocks.cells(self.poisson), rng)
        ends = move_vertices(blocks, priors, rates, rng)
        priors = draw_side_priors(priors, blocks, ends, rng)
        weights = draw_weights(priors, blocks, ends, rng)
        return {"groups": blocks.groups, "weights": weights, "rates": rates, "priors": priors.to_array()}, fit

    def _cost_of_no_edges(self, blocks: Blocks, rates: Floats) -> float:
        costs = blocks.cells(self.poisson) * (rates if self.poisson else -np.log1p(-rates))
        return float(costs.sum() if self.data.edges.two_sided else (costs.sum() + costs.trace()) / 2)

    def draw(self, state: State) -> Draw:
        rates = state["rates"]
        kept = {
            "groups": state["groups"],
            "rates": rates.astype(np.float32).ravel(),
            "priors": state["priors"],
        }
        kept |= {name: state[name] for name in ("weights", "floor") if len(state.get(name, ()))}
        return {**kept, "shape": np.array(rates.shape)}

    def grouping(self, draws: Sequence[Sequence[Draw]]) -> Grouping:
        kept = [draw for chain in draws for draw in chain]
        grouping = consensus(kept, self.data, self.runtime, self.poisson)
        crowded = max(kept[-1]["shape"]) > 0.8 * MOST_GROUPS
        return replace(grouping, notes=(_CROWDED,)) if crowded else grouping

    @classmethod
    def predictor(cls, draws: Sequence[Draw], edges: Adjacency) -> Predictor:
        return BlockPredictor([BlockDraw.of(draw) for draw in draws], cls.poisson)


class IRM(BlockSampler):
    """The infinite relational model: one link probability for each block."""


class RIB(BlockSampler):
    """Relevance-dependent infinite biclustering: each node has a relevance within its group."""

    poisson = True
