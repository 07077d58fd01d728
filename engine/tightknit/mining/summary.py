"""What a mining run has to say beside its tables."""

from collections.abc import Iterator, Sequence
from typing import Any

from tightknit.graph.graph import GraphData
from tightknit.mining.miner import Miner
from tightknit.mining.score import chances_of_membership
from tightknit.mining.tables import figures

_NAMED = 8


def summarise(
    graph: GraphData, miner: Miner, q: float | None, belief: str, notes: Sequence[str]
) -> dict[str, Any]:
    chances = chances_of_membership(graph.adjacency, q)
    summary = {
        "groups": len(miner.found),
        "significant": sum(group.score.significant for group in miner.found),
        "belief": belief,
        "q": chances[0] if len(set(chances)) == 1 else chances,
        "capped": miner.capped,
        "notes": [*notes, *_remarks(graph, miner)],
    }
    if best := miner.best_candidate:
        summary["best_candidate"] = {**figures(graph, best), "members": graph.shown(best.vertices)}
    return summary


def _remarks(graph: GraphData, miner: Miner) -> Iterator[str]:
    if len(graph.missing):
        yield f"Missing cells count as non-edges here: there are {len(graph.missing):,}."
    if miner.capped:
        yield f"There are more significant groups than the cap of {miner.cap}. Pass --top for more."
    if best := miner.best_candidate:
        names = graph.preview(best.vertices, _NAMED)
        yield (
            f"No group is significant. The best candidate is {names}, with {best.score.edges:,} edges where "
            f"{best.score.expected_edges:.3g} are expected. Pass --top to list such groups."
        )
    elif not miner.found:
        yield "No group has more edges than the beliefs lead one to expect."
    elif miner.top and len(miner.found) < miner.top:
        yield f"Only {len(miner.found):,} of the {miner.top:,} groups asked for hold any information."
    proofs = [group for group in (*miner.found, best) if group and group.upper_bound is not None]
    gaps = [
        (group.upper_bound or 0.0) / group.score.interestingness - 1 for group in proofs if not group.proven
    ]
    if gaps:
        yield f"{len(gaps)} of {len(proofs)} not proven the best: a group may score {max(gaps):.1%} higher."
    elif proofs:
        yield "Proven: no connected group scores higher."
