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
_NEAR = 1e-5
_MOST_STEPS = 200
_MOST_PRODUCTS = 500
_LEAST_CURVATURE = 1e-13


class _Iterate(NamedTuple):
    multipliers: Floats
    derivatives: Derivatives
    gradient: Floats
    error: float


def minimise(dual: Dual, start: Floats) -> Floats:
    with stage("Fitting the background") as advance:
        near = _descend(dual, _evaluate(dual, start), _NEAR, advance)
        done = _descend(dual, near, _AIM, advance)
        if not done.error <= TOLERANCE:
            raise ArithmeticError(f"The background meets its constraints only to {done.error:.1e}.")
        # Multipliers that still move this late are infinite. Going on in their direction fixes their cells.
        drift = done.multipliers - near.multipliers
        if np.abs(drift[:-1]).max() > 1:
            pushed = _evaluate(dual, done.multipliers + FIXED / 4 * drift)
            if pushed.error < 0.1 and (pushed := _descend(dual, pushed, _AIM, advance)).error <= TOLERANCE:
                return pushed.multipliers
    return done.multipliers


def _evaluate(dual: Dual, multipliers: Floats) -> _Iterate:
    derivatives = dual.at(multipliers)
    gradient = derivatives.gradient()
    return _Iterate(multipliers, derivatives, gradient, float(np.max(np.abs(gradient) / dual.scale)))


def _descend(dual: Dual, here: _Iterate, aim: float, advance: Callable[[int], None]) -> _Iterate:
    reach = 4.0
    for _ in range(_MOST_STEPS):
        if here.error <= aim:
            break
        step = _newton_step(dual, here, reach)
        there, length = _line_search(dual, here, step)
        if here.error <= TOLERANCE / 10 and there.error >= here.error:
            break  # rounding has the last word
        here, reach = there, reach * 2 if length == 1 else max(reach / 4, 1.0)
        advance(1)
    return here


def _newton_step(dual: Dual, here: _Iterate, reach: float) -> Floats:
    """The damping keeps a multiplier whose cells are saturated from moving further than `reach`."""
    damping = _LEAST_CURVATURE * dual.scale + np.abs(here.gradient) / reach
    diagonal = here.derivatives.diagonal() + damping
    enough = max(here.error * min(0.1, max(here.error**0.5, 1e-3)), _AIM / 20)
    step, residual = np.zeros(len(diagonal)), -here.gradient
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
    """Shorten the step until it barely overshoots. Slopes keep their digits where the dual's values don't."""
    descent, length = -np.sum(here.gradient * step), 1.0
    while True:
        there = _evaluate(dual, here.multipliers + length * step)
        if np.sum(there.gradient * step) <= descent / 4 or there.error <= here.error / 2 or length < 1e-9:
            return there, length
        length /= 2
