"""Minimise the dual by Newton's method with conjugate gradients."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from tightknit.arrays import Floats
from tightknit.maxent.cells import FIXED
from tightknit.maxent.dual import Derivatives, Dual
from tightknit.runtime.progress import stage

TOLERANCE = 1e-8
"""Each constraint holds to this share of its value, or of 1 if that is more."""

_AIM = 1e-10
_MOST_STEPS = 200
_MOST_PRODUCTS = 500
_LEAST_CURVATURE = 1e-13
_LONGEST_STEP = 32
_FLAT = 1e-7
_PUSH = FIXED / 10  # a saturated cell has a logit of 20 or so
_FAR = 4.0


class _Iterate(NamedTuple):
    multipliers: Floats
    derivatives: Derivatives
    gradient: Floats
    error: float


def minimise(dual: Dual, start: Floats) -> Floats:
    with stage("Fitting the background") as advance:
        done = _descend(dual, _evaluate(dual, start), _AIM, advance)
        # Multipliers that have come this far may be infinite.
        if np.abs(done.multipliers - start).max() > _FAR:
            pushed = _evaluate(dual, done.multipliers + _PUSH * _flat_part(dual, done))
            if pushed.error < 0.1:
                pushed = _descend(dual, pushed, _AIM, advance)
                done = pushed if pushed.error <= max(done.error, TOLERANCE / 10) else done
    if not done.error <= TOLERANCE:
        raise ArithmeticError(f"The background meets its constraints only to {done.error:.1e}.")
    return done.multipliers


def refine(fine: Dual, coarse: Dual, solution: Floats) -> Floats:
    """Carry the solution of a like dual with fewer classes over to `fine`, and bring it close there.

    Each step costs one gradient of `fine`. The coarse Hessian moves the classes that it merges together,
    and its diagonal moves them apart.
    """
    classes, here = len(fine.classes.size), _evaluate(coarse, solution)
    merged = np.empty(classes, np.int64)
    merged[fine.classes.of_vertex] = coarse.classes.of_vertex
    place = np.append(merged, np.arange(len(coarse.classes.size), len(solution)))
    share = np.append(fine.classes.size / coarse.classes.size[merged], np.ones(len(place) - classes))
    damping = _FLAT * coarse.scale
    diagonal = share * (here.derivatives.diagonal() + damping)[place]
    best = _evaluate(fine, solution[place])
    while best.error > _AIM:
        together = np.bincount(place, best.gradient).astype(np.float64)
        step = _solve(coarse, here, damping, -together, best.error * 1e-5)[place]
        there = _evaluate(
            fine, best.multipliers + step - (best.gradient - share * together[place]) / diagonal
        )
        if not there.error < best.error / 4:
            break
        best = there
    return best.multipliers


def _flat_part(dual: Dual, here: _Iterate) -> Floats:
    """The part of the multipliers that bears only on saturated cells. More of it fixes those at 0 or 1."""
    felt = here.derivatives.curvature(here.multipliers)
    return here.multipliers - _solve(dual, here, _FLAT * dual.scale, felt, _FLAT * 10)


def _evaluate(dual: Dual, multipliers: Floats) -> _Iterate:
    derivatives = dual.at(multipliers)
    gradient = derivatives.gradient()
    return _Iterate(multipliers, derivatives, gradient, float(np.max(np.abs(gradient) / dual.scale)))


def _descend(dual: Dual, here: _Iterate, aim: float, advance: Callable[[int], None]) -> _Iterate:
    reach = 4.0
    for _ in range(_MOST_STEPS):
        if here.error <= aim:
            break
        # The damping keeps a multiplier whose cells are saturated from moving further than `reach`.
        damping = _LEAST_CURVATURE * dual.scale + np.abs(here.gradient) / reach
        enough = max(here.error * min(0.1, max(here.error**0.5, 1e-3)), _AIM / 20)
        there, length = _line_search(dual, here, _solve(dual, here, damping, -here.gradient, enough))
        if here.error <= TOLERANCE / 10 and there.error >= here.error and length <= 1:
            break  # rounding has the last word
        here, reach = there, reach * 2 if length >= 1 else max(reach / 4, 1.0)
        advance(1)
    return here


def _solve(dual: Dual, here: _Iterate, damping: Floats, wanted: Floats, enough: float) -> Floats:
    """The step that changes the gradient by `wanted`, by conjugate gradients on the damped Hessian."""
    diagonal = here.derivatives.diagonal() + damping
    step, residual = np.zeros(len(diagonal)), wanted
    direction = residual / diagonal
    energy = np.sum(residual * direction)
    for _ in range(_MOST_PRODUCTS):
        bent = here.derivatives.curvature(direction) + damping * direction
        curvature = np.sum(direction * bent)
        if curvature <= 0:
            break
        step += energy / curvature * direction
        residual = residual - energy / curvature * bent
        if np.max(np.abs(residual) / dual.scale) <= enough:
            break
        scaled = residual / diagonal
        energy, previous = np.sum(residual * scaled), energy
        direction = scaled + energy / previous * direction
    return step


def _line_search(dual: Dual, here: _Iterate, step: Floats) -> tuple[_Iterate, float]:
    """Scale the step until it ends near the lowest point. Slopes keep their digits where values don't."""
    descent, length = -np.sum(here.gradient * step), 1.0
    there = _evaluate(dual, here.multipliers + step)
    while np.sum(there.gradient * step) > descent / 4 and there.error > here.error / 2 and length > 1e-9:
        length /= 2
        there = _evaluate(dual, here.multipliers + length * step)
    # Towards an infinite multiplier Newton's steps stay short, however far it is.
    if length == 1 and np.sum(there.gradient * step) < -descent / 8:
        while length < _LONGEST_STEP:
            further = _evaluate(dual, here.multipliers + 2 * length * step)
            if not np.sum(further.gradient * step) <= 0:
                break
            there, length = further, 2 * length
    return there, length
