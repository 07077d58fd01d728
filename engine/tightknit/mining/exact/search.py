"""Prove a group the best, or say how much better another may be."""

import time
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from tightknit.arrays import Ints
from tightknit.errors import InputError
from tightknit.graph.adjacency import Adjacency
from tightknit.maxent.cells import Absorbed, Fitted, pair_logits, surprisals
from tightknit.mining.exact.bounds import FREE, IN, new_scratch
from tightknit.mining.exact.kernels import explore, scores_with
from tightknit.mining.exact.weights import Weighted, weigh
from tightknit.mining.score import Coding, score
from tightknit.runtime.mapreduce import Runtime
from tightknit.runtime.progress import stage

MAX_VERTICES = 2_000

_MARGIN = 1 + 1e-9  # a score that is less ahead of the best one is a tie
_LEAST_SCORE = 1e-8  # what is left of a fit's rounding
_SHARE_FOR_PROOF = 0.8
_MOST_LOOSE = 200_000  # bounds memory; a search that meets it is hopeless at this bar
# Rounds are measured in work, never in seconds or workers, so that ties fall alike everywhere.
_TASKS = 32
_BRANCHES_A_TASK = 16
_WORK_A_TASK = 3_000_000
_WORK_A_FIND = 20_000

Scored = dict[tuple[int, ...], float]
"""Sets of vertices, each sorted, with their scores."""


class Proof(NamedTuple):
    vertices: Ints
    """The best group found; empty if none has any information."""
    upper_bound: float
    """No connected group scores higher."""
    proven: bool


def check_size(adjacency: Adjacency) -> None:
    limit = MAX_VERTICES // (2 if adjacency.kind == "directed" else 1)
    if adjacency.nodes > limit:
        raise InputError(
            f"--exact takes {adjacency.kind} graphs of up to {limit:,} nodes, and this one has "
            f"{adjacency.nodes:,}. Leave --exact out, or mine a part of the graph."
        )


def prove_best(
    adjacency: Adjacency,
    fitted: Fitted,
    absorbed: Absorbed,
    coding: Coding,
    incumbent: Ints,
    time_limit: float,
    runtime: Runtime,
) -> Proof:
    """Find the best connected group within `time_limit` seconds. `incumbent` is one to beat, or empty."""
    started = time.monotonic()
    known = score(adjacency, fitted, absorbed, coding, incumbent).interestingness if len(incumbent) else 0.0
    upper = max(known, _plain_bound(adjacency, fitted, absorbed, coding))
    if time_limit <= 0:
        return Proof(incumbent, upper, proven=False)

    graph = weigh(adjacency, fitted, absorbed, coding)
    roots = np.full((len(graph.weight), adjacency.vertices + 1), FREE, np.int8)
    roots[:, -1] = np.arange(len(roots))
    search = _Search(runtime.share(graph), runtime, incumbent, known, roots)
    with stage("Proving the best group"):
        if search.finish(started + _SHARE_FOR_PROOF * time_limit):
            return Proof(search.best, search.score, proven=True)
        # A higher bar prunes far more, so the time that is left can still bring the bound down in steps.
        while True:
            rung = 0.7 * upper + 0.3 * search.bar if upper > 1.01 * search.bar else 0.0
            trial = replace(search, floor=rung, loose=dict(search.loose))
            finished = trial.finish(started + time_limit)
            search.best, search.score = trial.best, trial.score
            if not finished:
                return Proof(search.best, max(upper, search.score), proven=False)
            if search.score >= rung:
                return Proof(search.best, search.score, proven=True)
            upper = rung


def _plain_bound(adjacency: Adjacency, fitted: Fitted, absorbed: Absorbed, coding: Coding) -> float:
    """No member adds more than half the surprisal of all its edges."""
    ends = adjacency.pairs()
    surprisal = surprisals(pair_logits(fitted, absorbed, *ends))
    most = np.bincount(np.concatenate(ends), np.tile(surprisal, 2), 1).max() / 2
    return float(most / min(coding.row, coding.column))


@dataclass
class _Search:
    graph: Weighted
    runtime: Runtime
    best: Ints
    score: float
    branches: Ints
    loose: Scored = field(default_factory=dict)
    """Sets above the bar that their edges do not connect. A better group may hold one."""
    floor: float = 0.0

    @property
    def bar(self) -> float:
        return max(self.score * _MARGIN, self.floor, _LEAST_SCORE)

    def finish(self, deadline: float) -> bool:
        """Search until no group above the bar is left, or time or room is up."""
        while len(self.branches):
            if len(self.loose) > _MOST_LOOSE:
                self.loose = {members: value for members, value in self.loose.items() if value > self.bar}
            if time.monotonic() > deadline or len(self.loose) > _MOST_LOOSE:
                return False
            self._round()
        return self._join_loose(deadline)

    def _round(self) -> None:
        waiting, taken = np.split(self.branches, [max(0, len(self.branches) - _TASKS * _BRANCHES_A_TASK)])
        hands = [taken[hand::_TASKS] for hand in range(min(_TASKS, len(taken)))]
        done = self.runtime.map(_explore, hands, self.graph, self.bar)
        self.branches = np.concatenate([waiting, *(left for left, _, _ in done)])
        for _, groups, loose in done:
            self._consider(groups)
            self.loose |= loose

    def _consider(self, groups: Scored) -> None:
        for members, value in groups.items():
            if value > self.bar:
                self.best, self.score = np.array(members, np.int32), value

    def _join_loose(self, deadline: float) -> bool:
        """A group shrinks to its core one vertex at a time and stays above the bar. Retrace such steps."""
        queue, seen = sorted(self.loose.items(), key=lambda entry: entry[1]), set(self.loose)
        while queue:
            members, value = queue.pop()
            if value <= self.bar:
                continue
            if time.monotonic() > deadline or len(seen) - len(self.loose) > _MOST_LOOSE:
                return False
            if _is_connected(self.graph, np.array(members)):
                self._consider({members: value})
                continue
            scores = scores_with(self.graph, np.array(members))
            for vertex in np.flatnonzero(scores > self.bar).tolist():
                if (grown := tuple(sorted((*members, vertex)))) not in seen:
                    seen.add(grown)
                    queue.append((grown, float(scores[vertex])))
        return True


def _explore(branches: Ints, graph: Weighted, bar: float) -> tuple[Ints, Scored, Scored]:
    """Do one task's work. Returns the branches left, and the connected and the loose sets above the bar."""
    height, work, scratch = len(branches), _WORK_A_TASK, new_scratch(len(graph.cost))
    stack = np.empty((height + len(graph.cost), branches.shape[1]), np.int8)
    stack[:height] = branches
    groups: Scored = {}
    loose: Scored = {}
    while height and work > 0:
        height, work, value = explore(graph, stack, height, bar, work, scratch)
        if value:
            members, work = np.flatnonzero(stack[height, :-1] == IN), work - _WORK_A_FIND
            if connected := _is_connected(graph, members):
                bar = value * _MARGIN
            (groups if connected else loose)[tuple(members.tolist())] = value
    return stack[:height].copy(), groups, loose


def _is_connected(graph: Weighted, members: Ints) -> bool:
    linked = graph.rank[np.ix_(members, members)] < graph.blank
    reached = front = np.arange(len(members)) == 0
    while front.any():
        front = linked[front].any(axis=0) & ~reached
        reached = reached | front
    return bool(reached.all())
