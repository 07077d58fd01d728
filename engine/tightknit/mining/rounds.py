"""Deal a search's work out to the runtime, in tasks of a worthwhile size."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from tightknit.arrays import Floats, Ints
from tightknit.maxent.cells import Absorbed
from tightknit.mining.climbing import Climbed, Ground, survey_task
from tightknit.runtime.mapreduce import Runtime, Value

WORK_A_TASK = 500_000


class Rounds:
    def __init__(self, ground: Ground, runtime: Runtime) -> None:
        self.ground, self.runtime = ground, runtime
        self._shared = runtime.share(ground)

    def map(
        self, task: Callable[..., Value], items: Sequence[Any], absorbed: Absorbed, label: str | None = None
    ) -> list[Value]:
        """`task(item, ground, absorbed)` for each item."""
        return self.runtime.map(task, items, self._shared, absorbed, label=label, uneven=True)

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
        step = max(1, int(WORK_A_TASK / work_each))
        done = self.map(task, [orders[at : at + step] for at in range(0, len(orders), step)], absorbed)
        return Climbed([peak for part in done for peak in part.peaks], sum(part.work for part in done))
