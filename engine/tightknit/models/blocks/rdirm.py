"""RDIRM: IRM's blocks in a foreground, over a background of noise. It visits every cell.

Given what the foreground would be in all cells, the model is IRM. So splits, merges and the block priors
are IRM's own, on that imputed graph.
"""

from functools import cached_property, partial

import numpy as np

from tightknit.arrays import Floats, Ints
from tightknit.errors import InputError
from tightknit.graph.build import from_pairs
from tightknit.models.blocks.blocks import Blocks, Priors
from tightknit.models.blocks.counts import Counts
from tightknit.models.blocks.moves import new_key
from tightknit.models.blocks.parameters import (
    bounded,
    draw_block_priors,
    draw_rates,
    draw_side_priors,
    first_priors,
    metropolis,
)
from tightknit.models.blocks.rdirm_kernels import draw_switches, fill_foreground, move_rows, tally_states
from tightknit.models.blocks.samplers import RIB, BlockSampler
from tightknit.models.blocks.score_kernels import Law, table_score
from tightknit.models.blocks.splits import split_and_merge
from tightknit.models.sampler import Chain, Draw, Effort, Observed, State
from tightknit.runtime.streams import generator
from tightknit.runtime.threads import SERIAL

MOST_CELLS = 4_000_000

_WARM_UP_SWEEPS = 40


class RDIRM(BlockSampler):
    @classmethod
    def effort(cls, data: Observed, warm: bool) -> Effort:
        cells = data.edges.cells
        if cells > MOST_CELLS:
            raise InputError(
                f"RDIRM visits every cell, and takes {MOST_CELLS:,} at most. This graph has {cells:,}. "
                "Use --model rib, which also gives each node a relevance, at any size."
            )
        return Effort(int(np.clip(1.5e8 / (cells + 1), 60, 600)), 4 if cells < 500_000 else 2, 200)

    @cached_property
    def _sides(self) -> list[slice]:
        return [slice(side.start, side.stop) for side in self.data.edges.sides]

    @cached_property
    def _values(self) -> list[Ints]:
        """The matrix as each side sees it."""
        adjacency = self.data.edges
        values = np.zeros(adjacency.shape, np.int8)
        for value, (lower, higher) in ((1, adjacency.pairs()), (-1, self.data.missing.pairs())):
            values[lower, higher - adjacency.column_offset] = value
        values = values if adjacency.two_sided else values + values.T
        if adjacency.kind != "bipartite":
            np.fill_diagonal(values, -1)
        return [values, np.ascontiguousarray(values.T)] if adjacency.two_sided else [values]

    def start(self, chain: Chain, groups: Ints | None) -> State:
        """R-IB's groups, with relevances that grow with the degree."""
        adjacency, rib = self.data.edges, RIB(self.data, self.runtime)
        state = rib.start(chain, groups)
        for sweep in range(_WARM_UP_SWEEPS if groups is None else 0):
            state = rib.sweep(state, generator(*chain, sweep, 0))[0]
        blocks = Blocks(Counts(self.data), self.runtime, state["groups"])
        relevance, tops = np.empty(adjacency.vertices), []
        for side, vertices in enumerate(self._sides):
            weights, labels = state["weights"][vertices], blocks.labels(side)
            tops.append(1.5 * np.bincount(labels, weights**2) / blocks.sizes[side])
            relevance[vertices] = np.clip(weights / tops[side][labels], 0.01, 0.95)
        return {
            "groups": blocks.groups,
            "relevance": relevance,
            "rates": np.clip(-np.expm1(-state["rates"] * np.outer(tops[0], tops[-1])), 1e-6, 0.99),
            "noise": np.array([0.05 * adjacency.edges / (adjacency.cells + 1) + 1e-6]),
            "priors": first_priors(self.data, poisson=False)._replace(b=1.0).to_array(),
            "relevance_priors": np.ones((len(adjacency.sides), 2)),
        }

    def sweep(self, state: State, rng: np.random.Generator) -> tuple[State, float]:
        offset, rates, noise = self.data.edges.column_offset, state["rates"], state["noise"].item()
        groups = self._moved(state, rng)
        states, switches, fit = draw_switches(
            self._values[0], offset, groups, state["relevance"], rates, noise, new_key(rng)
        )
        blocks = self._imputed(fill_foreground(states, offset, groups, rates, new_key(rng)), groups)
        priors = draw_block_priors(Priors.from_array(state["priors"]), blocks, 1.0, rng)
        split_and_merge(blocks, priors, rng)
        priors = draw_side_priors(priors, blocks, [], rng)
        relevance, shapes = self._draw_relevance(state["relevance_priors"], switches, rng)
        rates, noises = self._draw_rates(states, blocks, priors, rng)
        return {
            "groups": blocks.groups,
            "relevance": relevance,
            "rates": rates,
            "noise": noises,
            "priors": priors.to_array(),
            "relevance_priors": shapes,
        }, fit

    def _moved(self, state: State, rng: np.random.Generator) -> Ints:
        """The groups after a Gibbs pass over each side."""
        groups, relevance, rates = state["groups"].copy(), state["relevance"], state["rates"]
        for side, (own, facing) in enumerate(zip(self._sides, self._sides[::-1], strict=True)):
            by_facing = np.ascontiguousarray(rates if side else rates.T)
            arguments = groups[own], groups[facing], relevance[own], relevance[facing], by_facing
            move_rows(self._values[side], *arguments, state["noise"].item(), new_key(rng))
        return groups

    def _draw_relevance(
        self, shapes: Floats, switches: Floats, rng: np.random.Generator
    ) -> tuple[Floats, Floats]:
        """Each vertex's relevance, and the shapes of each side's prior."""
        by_side = [switches[:, side] for side in self._sides]
        shapes = np.array([_draw_shapes(*pair, rng) for pair in zip(shapes, by_side, strict=True)])
        relevances = [rng.beta(a + on, b + off) for (a, b), (off, on) in zip(shapes, by_side, strict=True)]
        return bounded(np.concatenate(relevances)), shapes

    def _draw_rates(
        self, states: Ints, blocks: Blocks, priors: Priors, rng: np.random.Generator
    ) -> tuple[Floats, Floats]:
        """The rates of the blocks, and that of the background."""
        table = np.zeros((5, *blocks.table.shape))
        tally_states(states, self.data.edges.column_offset, blocks.groups, table)
        background = table[2:4].sum(axis=(1, 2))
        if not self.data.edges.two_sided:
            table += table.transpose(0, 2, 1) * (1 - np.eye(len(blocks.table)))
        rates = draw_rates(priors, table[1], table[0] + table[1], rng)
        return bounded(rates), bounded(rng.beta(1 + background[1:], 1 + background[:1]))

    def _imputed(self, pairs: Ints, groups: Ints) -> Blocks:
        """IRM's state on the imputed graph, as one partition. A directed graph's diagonal is imputed too."""
        adjacency = self.data.edges
        kind = "bipartite" if adjacency.two_sided else adjacency.kind
        graph = from_pairs(kind, adjacency.shape, pairs[:, 0], pairs[:, 1], 4 * MOST_CELLS)
        return Blocks(Counts(Observed(graph, self.data.missing)), SERIAL, groups)

    def draw(self, state: State) -> Draw:
        as_blocks = {"weights": state["relevance"].astype(np.float32), "floor": state["noise"]}
        return super().draw({**state, **as_blocks, "rates": state["rates"] - state["noise"]})


def _draw_shapes(shapes: Floats, switches: Floats, rng: np.random.Generator) -> Floats:
    """Update the Beta prior of a side's relevances, with those integrated out."""
    steps = np.array([[1.0, 1.0], [0.0, 1.0]]) * 2 / np.sqrt(2 + switches.shape[1])
    return metropolis(partial(_switch_score, switches), shapes, np.ones(2), steps, rng)


def _switch_score(switches: Floats, shapes: Floats) -> float:
    # A vertex's switches are Beta–Bernoulli, like a block's cells.
    law = Law(False, False, shapes[0], shapes[1], 0.0, 1.0)
    return table_score(law, np.ascontiguousarray(switches[1:]), np.ones(1), switches.sum(axis=0))
