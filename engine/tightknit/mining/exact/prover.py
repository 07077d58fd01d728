"""Mine with a proof for each group."""

import time
from dataclasses import replace

import numpy as np

from tightknit.mining.exact.search import prove_best
from tightknit.mining.miner import Choose, Found, Miner
from tightknit.mining.score import is_informative
from tightknit.mining.search import Search


def prover(miner: Miner, seconds: float) -> Choose:
    """Chooses one group at a time, with the climber's best as the one to beat. `seconds` is for all."""
    ground, runtime, deadline = miner.rounds.ground, miner.rounds.runtime, time.monotonic() + seconds

    def choose(search: Search, wanted: int) -> list[Found]:
        climbed = search.best(miner.absorbed)
        known = climbed[0] if climbed else search.passed_over
        incumbent = known.vertices if known else np.empty(0, np.int32)
        # One hard group leaves half of the time for the others.
        left = max(0.0, deadline - time.monotonic()) / min(2, wanted)
        proof = prove_best(
            ground.adjacency, ground.fitted, miner.absorbed, ground.coding, incumbent, left, runtime
        )
        if not len(proof.vertices):
            return []
        [best] = miner.examine([proof.vertices])
        best = replace(best, proven=proof.proven, upper_bound=proof.upper_bound)
        if not is_informative(best.score.information, best.score.edges):
            return []
        if miner.qualifies(best.score):
            return [best]
        if not climbed and not miner.found:
            miner.best_candidate = best
        # The optimum is passed over, so what the climber has is bounded by it, but not proven.
        others = miner.examine([peak.vertices for peak in climbed])
        return [replace(group, proven=False, upper_bound=proof.upper_bound) for group in others]

    return choose
