"""Deal a search's work out to the runtime, in tasks of a worthwhile size."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np

from tightknit.arrays import Floats, Ints
from tightknit.maxent.cells import Absorbed
from tightknit.mining.climbing import Climbed, Ground, survey_task
from tightknit.runtime.mapreduce import Runtime, Value, run_batch

WORK_A_TASK = 500_000
_TASKS_A_ROUND = 48
_FEWEST_A_TASK = 32
_GROUPS_A_TASK = 8


class Rounds:
    def __init__(self, ground: Ground, runtime: Runtime) -> None:
        self.ground, self.runtime = runtime.share(ground), runtime

    def map(
        self, task: Callable[..., Value], items: Sequence[Any], absorbed: Absorbed, label: str | None = None
    ) -> list[Value]:
        """`task(item, ground, absorbed)` for each item."""
        return self.runtime.map(task, items, self.ground, absorbed, label=label, uneven=True)

    def each_group(
        self, task: Callable[..., Value], groups: Sequence[Ints], absorbed: Absorbed
    ) -> list[Value]:
        """`map`, for a task that takes a group's vertices and is usually over in a moment."""
        parts = self.map(partial(run_batch, task), _slices(groups, _GROUPS_A_TASK), absorbed)
        return [value for part in parts for value in part]

    def survey(
        self, parts: Sequence[range | Ints], absorbed: Absorbed, label: str | None = None
    ) -> tuple[Floats, Ints]:
        """The promise and the family of each centre in these parts."""
        promise, family = zip(*self.map(survey_task, parts, absorbed, label), strict=True)
        return np.concatenate(promise), np.concatenate(family)

    def climb(
        self, task: Callable[..., Climbed], orders: Any, absorbed: Absorbed, work_each: float
    ) -> Climbed:
        """Give `task` slices of `orders`, each of which is thought to take `work_each`."""
        # A long list is cut finer than the guess asks for, since a few climbs may cost far more.
        step = max(1, min(int(WORK_A_TASK / work_each), max(_FEWEST_A_TASK, len(orders) // _TASKS_A_ROUND)))
        done = self.map(task, _slices(orders, step), absorbed)
        return Climbed([peak for part in done for peak in part.peaks], sum(part.work for part in done))


def _slices(items: Any, step: int) -> list[Any]:
    return [items[at : at + step] for at in range(0, len(items), step)]
