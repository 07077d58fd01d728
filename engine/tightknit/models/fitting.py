"""The one chain coordinator: starts, sweeps, kept draws, traces and checkpoints, for every model."""

import time
from collections import Counter
from collections.abc import Callable
from contextlib import nullcontext
from dataclasses import dataclass, replace
from uuid import uuid4

import numpy as np
from upath import UPath

from tightknit.arrays import Ints
from tightknit.graph.adjacency import Adjacency
from tightknit.graph.build import from_pairs
from tightknit.graph.store import reachable
from tightknit.models.checkpoints import Run, load_run, save_run
from tightknit.models.posterior import Posterior
from tightknit.models.registry import sampler_of
from tightknit.models.sampler import Effort, Observed, Sampler
from tightknit.runtime.mapreduce import Lost, Runtime
from tightknit.runtime.progress import note, stage
from tightknit.runtime.threads import SERIAL

CHECKPOINT_SECONDS = 5.0
"""The least time between checkpoints. Time decides only when one is written, never what is sampled."""

_WORK_BETWEEN_STOPS = 20_000_000
# A checkpoint that takes longer than this to write puts the next one off in proportion.
_WRITING_SECONDS = 0.1
_TINY = 2_000
"""Below this size a sweep is mostly Python, and threads would only wait for each other."""
_MOST_ATTEMPTS = 5
"""From the same checkpoint."""


@dataclass(frozen=True)
class _Plan:
    model: str
    seed: int
    effort: Effort
    stride: int
    """The sweeps between the points at which progress is shown and a checkpoint may be written."""

    def kept(self) -> list[int]:
        """How many sweeps a chain has made at each of its kept draws."""
        effort = self.effort
        after = effort.sweeps - effort.burn_in
        count = min(after, max(1, effort.draws // effort.chains))
        return [effort.burn_in + after * (draw + 1) // count for draw in range(count)]


def observe(adjacency: Adjacency, missing: Ints, runtime: Runtime) -> Observed:
    """`missing` has rows of (lower, higher) vertex, none of them an edge."""
    lower, higher = np.asarray(missing, np.int32).reshape(-1, 2).T
    cells = from_pairs(adjacency.kind, adjacency.shape, lower, higher - adjacency.column_offset)
    return Observed(reachable(adjacency, runtime), reachable(cells, runtime))


def fit_model(
    model: str,
    adjacency: Adjacency,
    missing: Ints,
    runtime: Runtime,
    seed: int,
    sweeps: int | None = None,
    chains: int | None = None,
    checkpoints: UPath | None = None,
    start: Ints | None = None,
) -> Posterior:
    """Sample a model's posterior. Inside a task, pass `SERIAL`; no progress is shown then.

    `start` has an earlier result's group for each vertex, or -1, and lowers the default effort.
    """
    data = observe(adjacency, missing, runtime)
    effort = sampler_of(model).effort(data, warm=start is not None)
    effort = replace(effort, sweeps=sweeps or effort.sweeps, chains=chains or effort.chains)
    work = 20_000 + adjacency.vertices + 10 * (adjacency.edges + len(missing))
    plan = _Plan(model, seed, effort, max(1, _WORK_BETWEEN_STOPS // work))
    if checkpoints is None and runtime.remote and not data.small:
        checkpoints = runtime.scratch / uuid4().hex
    runs = _finished_runs(plan, data, start, runtime, checkpoints)
    ended = [runs[chain] for chain in range(effort.chains)]
    traces = {name: np.stack([run.traces[name] for run in ended]) for name in sorted(ended[0].traces)}
    return Posterior(model, data, effort, traces, [run.draws for run in ended])


def _finished_runs(
    plan: _Plan, data: Observed, start: Ints | None, runtime: Runtime, checkpoints: UPath | None
) -> dict[int, Run]:
    """Begin at the last checkpoints, and go back to them whenever a worker is lost with part of a state."""
    total, attempts = plan.effort.sweeps * plan.effort.chains, Counter[int]()
    while True:
        runs = {}
        for chain in range(plan.effort.chains):
            if checkpoints and (run := load_run(checkpoints / f"chain-{chain}")):
                runs[chain] = run
        done = sum(run.sweeps for run in runs.values())
        if runs:
            note(f"Resuming from a checkpoint, after {done:,} of {total:,} sweeps.")
        try:
            with nullcontext(lambda _: None) if runtime is SERIAL else stage("Sampling", total) as advance:
                advance(done)
                _run_chains(plan, data, start, runs, runtime, _Saver(checkpoints, runs), advance)
            return runs
        except Lost as loss:
            attempts[done] += 1
            if attempts[done] == _MOST_ATTEMPTS:
                raise
            note(str(loss))


class _Saver:
    """Writes checkpoints, seldom enough that they take a small share of the time."""

    def __init__(self, folder: UPath | None, runs: dict[int, Run]) -> None:
        self._folder = folder
        self._saved = {chain: run.sweeps for chain, run in runs.items()}
        self._due = time.monotonic() + CHECKPOINT_SECONDS

    def offer(self, runs: dict[int, Run]) -> None:
        began = time.monotonic()
        if self._folder is None or began < self._due:
            return
        for chain, run in runs.items():
            if self._saved.get(chain) != run.sweeps:
                save_run(run, self._folder / f"chain-{chain}")
                self._saved[chain] = run.sweeps
        now = time.monotonic()
        self._due = now + CHECKPOINT_SECONDS * max(1.0, (now - began) / _WRITING_SECONDS)


def _run_chains(
    plan: _Plan,
    data: Observed,
    start: Ints | None,
    runs: dict[int, Run],
    runtime: Runtime,
    saver: _Saver,
    advance: Callable[[int], None],
) -> None:
    """A small graph's chains run side by side as tasks; a large one's in turn, each on all workers."""
    shared = runtime.share((plan, data, start)) if data.small else None
    sampler = None if data.small else sampler_of(plan.model)(data, runtime)
    tiny = data.edges.edges + data.missing.edges + data.edges.cells // 40 < _TINY
    side_by_side = SERIAL if tiny and not runtime.remote else runtime
    while waiting := [
        (chain, runs.get(chain))
        for chain in range(plan.effort.chains)
        if chain not in runs or runs[chain].sweeps < plan.effort.sweeps
    ]:
        if sampler is None:
            advanced = side_by_side.map(_advance_alone, waiting, shared)
        else:
            searching = waiting[0][1] is None and runtime is not SERIAL
            with stage("Searching for a start") if searching else nullcontext():
                advanced = [_advance(sampler, plan, start, *waiting[0])]
        for (chain, before), run in zip(waiting, advanced, strict=False):
            runs[chain] = run if before is None else _joined(before, run)
            advance(run.sweeps - (before.sweeps if before else 0))
        saver.offer(runs)


def _joined(before: Run, stretch: Run) -> Run:
    return before.extended(stretch.state, stretch.sweeps, stretch.traces, stretch.draws)


def _advance_alone(item: tuple[int, Run | None], shared: tuple[_Plan, Observed, Ints | None]) -> Run:
    plan, data, start = shared
    return _advance(sampler_of(plan.model)(data, SERIAL), plan, start, *item)


def _advance(sampler: Sampler, plan: _Plan, start: Ints | None, number: int, before: Run | None) -> Run:
    """A chain's next stretch, with only that stretch's traces and draws. The first is the start."""
    chain = (plan.seed, number)
    if before is None:
        return Run(sampler.start(chain, start))
    run, kept = Run(before.state, before.sweeps), plan.kept()
    last = min(run.sweeps + plan.stride, plan.effort.sweeps)
    for stop in [*(stop for stop in kept if run.sweeps < stop < last), last]:
        state, traces = sampler.step(run.state, chain, range(run.sweeps, stop), plan.effort.burn_in)
        run = run.extended(state, stop, traces, (sampler.draw(state),) if stop in kept else ())
    return run
