"""What a model gives the chain coordinator: a start, a step, a draw, and what draws mean."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Protocol

from tightknit.arrays import Array, Floats, Ints
from tightknit.graph.adjacency import Adjacency
from tightknit.runtime.mapreduce import Runtime

State = dict[str, Array]
"""All that a chain needs to go on, and so all that a checkpoint holds. Workers may hold its arrays."""

Draw = Mapping[str, Array]
"""What is kept of one sweep: one-dimensional arrays, under the same names and types in every draw."""

Traces = Mapping[str, Floats]
"""Quantities that do not depend on the groups' labels, with one value for each sweep."""

Chain = tuple[int, int]
"""The seed and the chain's number: the beginning of every key of that chain's random streams."""


@dataclass(frozen=True, eq=False)
class Observed:
    """All that a fit may see. Tasks can carry it."""

    edges: Adjacency
    missing: Adjacency
    """The cells of unknown value, listed as edges are. A one-mode graph's diagonal is missing, unlisted."""

    @property
    def small(self) -> bool:
        """Whether each side is one partition. Then whole chains are tasks, and samplers run serially."""
        return len(self.edges.partitions()) <= len(self.edges.sides)


@dataclass(frozen=True)
class Effort:
    sweeps: int
    """For each chain, burn-in included."""
    chains: int
    draws: int
    """The most that are kept, over all chains, evenly spaced after burn-in."""
    burn_in_share: float = 0.5

    @property
    def burn_in(self) -> int:
        return min(int(self.sweeps * self.burn_in_share), self.sweeps - 1)


@dataclass(frozen=True, eq=False)
class Grouping:
    """The reported groups: one entry for each membership, in any order, under any labels from 0."""

    groups: Ints
    vertices: Ints
    strength: Floats
    confidence: Floats
    home: Ints
    """For each vertex, the one group that stands for it in the block table, or -1."""
    notes: tuple[str, ...] = ()


class Predictor(Protocol):
    def probabilities(self, lower: Ints, higher: Ints) -> Floats:
        """The probability of an edge between each pair of vertices, averaged over all draws."""


class Sampler(ABC):
    """A model, bound to its data. It keeps nothing between calls but what it derives from the data."""

    def __init__(self, data: Observed, runtime: Runtime) -> None:
        self.data = data
        self.runtime = runtime

    @classmethod
    @abstractmethod
    def effort(cls, data: Observed, warm: bool) -> Effort:
        """The default effort, from the graph's size alone. Raises `InputError` past the model's limit."""

    @abstractmethod
    def start(self, chain: Chain, groups: Ints | None) -> State:
        """The first state. `groups` has an earlier result's group for each vertex, or -1."""

    @abstractmethod
    def step(self, state: State, chain: Chain, sweeps: range, burn_in: int) -> tuple[State, Traces]:
        """Run these sweeps, leaving `state` as it is. How a run is cut into steps must not matter.

        Sweeps before `burn_in` may be heuristic. The traces include "log_likelihood" and "groups".
        """

    @abstractmethod
    def draw(self, state: State) -> Draw:
        """What predictions and reported groups need of a state."""

    @abstractmethod
    def grouping(self, draws: Sequence[Sequence[Draw]]) -> Grouping:
        """The groups to report, from each chain's draws."""

    @classmethod
    @abstractmethod
    def predictor(cls, draws: Sequence[Draw], edges: Adjacency) -> Predictor:
        """Predict from the draws of all chains. Only the kind and shape of `edges` may be read."""
