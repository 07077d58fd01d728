"""One collapsed Gibbs pass over a tile's counts.

A count in cell (i, j) joins group k with the weight c_k·(α_i + m_ik)·(α_j + m_jk). `rates` holds
c_k = m_k / ((A + s·m_k)·(B + s·m_k)), with A = I·α, B = J·α' and s = 1 on two sides, and with B = A + 1
and s = 2 on one. A new group has c = γ₀ / (A·B), and a loop has α_j = α + 1. The sum over k has three parts:

    Σ c_k·(α_i + m_ik)·m_jk    scanned, over the few groups of the other end j
    α_j·Σ c_k·m_ik             kept up to date while i is the owner
    α_i·α_j·Σ c_k              kept up to date, also by runs of groups

so a draw's cost does not grow with the number of groups.
"""

from typing import NamedTuple

import numpy as np

from tightknit.arrays import Floats, Ints
from tightknit.models.epm.list_kernels import append, change, find
from tightknit.models.epm.tiles import Tile
from tightknit.runtime.jit import inline, kernel, leaf
from tightknit.runtime.prefetch import prefetch
from tightknit.runtime.streams import uniform

MOST_COUNTS = 255
"""In one cell. A rate that high is an edge for certain."""

# How often a further count is proposed. Most are refused, and each proposal costs a scan.
_PROPOSAL, _FIRST_PROPOSAL = 0.25, 0.125
_AHEAD = 8
_OWNED, _ALL = 0, 1


class Weights(NamedTuple):
    row_alpha: float
    column_alpha: float
    row_total: float
    """A."""
    column_total: float
    """B."""
    ends: int
    """s."""
    fresh: float
    """A new group's c."""
    scale: float
    """Turns a sum of weights into the rate of a cell that is no loop."""


class Groups(NamedTuple):
    """A task's own view of all groups."""

    sizes: Ints
    rates: Floats
    runs: Floats
    """Sums of `rates` over runs of `2**run_bits` labels."""
    run_bits: int
    sums: Floats
    mine: Ints
    """The owner's count in each group."""
    offsets: Ints
    """Where each group is in the owner's list, or 0."""


@inline
def _own(groups: Groups, pool: Ints, head: int) -> None:
    total = 0.0
    for offset in range(2, 2 + 2 * pool[head], 2):
        group, count = np.uint32(pool[np.uint64(head + offset)]), pool[np.uint64(head + offset + 1)]
        groups.mine[group], groups.offsets[group] = count, offset
        total += groups.rates[group] * count
    groups.sums[_OWNED] = total


@leaf
def _release(groups: Groups, pool: Ints, head: int) -> None:
    """Write the owner's counts back, without those that fell to 0."""
    kept = head + 2
    for at in range(head + 2, head + 2 + 2 * pool[head], 2):
        group = np.uint32(pool[np.uint64(at)])
        pool[np.uint64(kept)], pool[np.uint64(kept + 1)] = group, groups.mine[group]
        kept += 2 * (groups.mine[group] > 0)
        groups.mine[group] = groups.offsets[group] = 0
    pool[head] = (kept - head - 2) // 2


@inline
def _shift(
    w: Weights, groups: Groups, heads: Ints, pool: Ints, owner: int, other: int, group: int, step: int
) -> None:
    """Add a count to a group, or take one out."""
    label = np.uint32(group)
    groups.sizes[label] += step
    size, before, had = groups.sizes[label], groups.rates[label], groups.mine[label]
    rate = size / ((w.row_total + w.ends * size) * (w.column_total + w.ends * size))
    groups.rates[label] = rate
    groups.runs[np.uint32(group >> groups.run_bits)] += rate - before
    groups.sums[_ALL] += rate - before
    if groups.offsets[label] == 0:
        groups.offsets[label] = append(heads, pool, owner, group)
    groups.mine[label] += step
    if other == owner:
        groups.mine[label] += step
    else:
        change(heads, pool, other, group, step)
    groups.sums[_OWNED] += rate * groups.mine[label] - before * had


@leaf
def _owned_group(groups: Groups, pool: Ints, head: int, mark: float) -> int:
    for at in range(head + 2, head + 2 + 2 * pool[head], 2):
        group = np.uint32(pool[np.uint64(at)])
        mark -= groups.rates[group] * groups.mine[group]
        if mark < 0:
            return int(group)
    return -1


@leaf
def _any_group(groups: Groups, mark: float) -> int:
    run = 0
    while run < len(groups.runs) - 1 and mark >= groups.runs[run]:
        mark -= groups.runs[run]
        run += 1
    for group in range(run << groups.run_bits, len(groups.rates)):
        mark -= groups.rates[group]
        if mark < 0:
            return group
    return -1


@leaf
def _weight(
    groups: Groups, pool: Ints, head: int, loop: bool, alphas: tuple[float, float], group: int
) -> float:
    offset = find(pool, head, group)
    theirs = groups.mine[group] if loop else pool[head + offset + 1] if offset else 0
    return float(groups.rates[group] * (alphas[0] + groups.mine[group]) * (alphas[1] + theirs))


@kernel
def sweep_tile(
    cells: Tile,
    places: tuple[int, int],
    counts: Ints,
    labels: Ints,
    written: Ints,
    heads: Ints,
    pool: Ints,
    w: Weights,
    groups: Groups,
    free: Ints,
    partners: Ints,
    certainty: Floats,
    key: np.uint64,
) -> tuple[int, float]:
    """Redraw each count's group, and let each cell gain or lose its last count.

    `counts` changes in place, and the new labels go to `written`. Where groups have `partners`,
    `certainty` gains the log-probability with which each count chose its group over the partner,
    or over all others where the partner is -1.
    Returns the number of labels, and Σ log(e^rate − 1) over the edges, each with a count left out.
    """
    owners, others, edges = cells
    running = np.empty(len(groups.rates) + 1)
    loaded, read, write, drawn, born = -1, 0, 0, 0, 0
    fit, product = 0.0, 1.0
    for cell in range(len(owners)):
        if cell + 2 * _AHEAD < len(owners):
            prefetch(heads, others[cell + 2 * _AHEAD])
            prefetch(pool, heads[others[cell + _AHEAD]])
            prefetch(pool, heads[others[cell + _AHEAD]] + 16)
        owner, other, count, slot = owners[cell], others[cell], counts[cell], 0
        read += count
        while slot < MOST_COUNTS:
            slot += 1
            proposal = _FIRST_PROPOSAL if slot == 1 else _PROPOSAL
            drawn += 3
            if slot > count and (
                uniform(key, drawn) >= proposal or write + len(labels) - read >= len(written)
            ):
                slot -= 1
                break
            if owner != loaded:
                if loaded >= 0:
                    _release(groups, pool, heads[loaded])
                _own(groups, pool, heads[owner])
                loaded = owner
            old = labels[read - count + slot - 1] if slot <= count else -1
            if old >= 0:
                _shift(w, groups, heads, pool, owner, other, old, -1)

            is_row = (owner - places[0] if owner >= places[0] else owner) < places[1]
            own_alpha, other_alpha = (
                (w.row_alpha, w.column_alpha) if is_row else (w.column_alpha, w.row_alpha)
            )
            head, scanned, loop = heads[other], 0.0, owner == other
            length = 0 if loop else pool[head]
            for entry in range(length):
                label = np.uint32(pool[np.uint64(head + 2 + 2 * entry)])
                theirs = pool[np.uint64(head + 3 + 2 * entry)]
                scanned += groups.rates[label] * theirs * (own_alpha + groups.mine[label])
                running[np.uint64(entry)] = scanned
            if loop:
                # The owner's list is behind its counts until it is released.
                other_alpha, length = other_alpha + 1, pool[head]
                for entry in range(length):
                    held = groups.mine[pool[head + 2 + 2 * entry]]
                    scanned += groups.rates[pool[head + 2 + 2 * entry]] * held * (own_alpha + held)
                    running[entry] = scanned
            owned = scanned + other_alpha * max(groups.sums[_OWNED], 0.0)
            total = owned + own_alpha * other_alpha * (max(groups.sums[_ALL], 0.0) + w.fresh)
            rate = total * (w.scale / 2 if loop else w.scale)

            if slot == 1 and cell < edges:
                product *= rate + rate * rate / 2 if rate < 0.02 else np.expm1(min(rate, 300.0))
                if not 1e-100 < product < 1e100:
                    fit, product = fit + np.log(product), 1.0
            elif slot >= count:
                odds, chance = rate / (slot * proposal), uniform(key, drawn + 1)
                if chance >= odds if slot > count else chance * odds < 1:
                    slot -= 1
                    break

            mark = uniform(key, drawn + 2) * total
            if mark < scanned:
                entry = 0
                while running[np.uint64(entry)] <= mark:
                    entry += 1
                group = pool[head + 2 + 2 * entry]
            elif mark < owned:
                group = _owned_group(groups, pool, heads[owner], (mark - scanned) / other_alpha)
            else:
                group = _any_group(groups, (mark - owned) / (own_alpha * other_alpha))
            if group < 0:
                # A group that this count left empty lends it its label. Spare labels all but never run out.
                if old >= 0 and (groups.sizes[old] == 0 or born == len(free)):
                    group = old
                else:
                    group, born = free[min(born, len(free) - 1)], min(born + 1, len(free))
            elif len(partners):
                chosen = _weight(groups, pool, head, loop, (own_alpha, other_alpha), group)
                partner = partners[group]
                rival = (
                    _weight(groups, pool, head, loop, (own_alpha, other_alpha), partner)
                    if partner >= 0
                    else total - chosen
                )
                certainty[group] -= np.log1p(rival / chosen)
            _shift(w, groups, heads, pool, owner, other, group, 1)
            written[write] = group
            write += 1
        counts[cell] = slot
    if loaded >= 0:
        _release(groups, pool, heads[loaded])
    return write, fit + np.log(product)
