"""Judge the chains by their label-free traces, and say it in plain words."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from tightknit.arrays import Floats

_FEWEST_SWEEPS = 8
_R_HAT_LIMIT = 1.1
# On a large graph the log-likelihood wavers so little that R-hat flags gaps which no result would show.
_NEGLIGIBLE_GAP = 0.002


def split_r_hat(trace: Floats) -> float:
    """Gelman and Rubin's statistic over the halves of all chains. It is near 1 where they agree."""
    halves = _halves(trace)
    within, between = halves.var(axis=1, ddof=1).mean(), halves.mean(axis=1).var(ddof=1)
    if within == 0:
        return 1.0 if between == 0 else np.inf
    return float(np.sqrt(1 - 1 / halves.shape[1] + between / within))


def judge(traces: Mapping[str, Floats], burn_in: int) -> dict[str, Any]:
    """A summary's "converged", "verdict" and "r_hat". An R-hat that is not finite is None."""
    fit = traces["log_likelihood"][:, burn_in:]
    if fit.shape[1] < _FEWEST_SWEEPS:
        verdict = "There are too few sweeps to judge convergence. Raise --sweeps."
        return {"converged": False, "verdict": verdict, "r_hat": {}}
    r_hat = {name: split_r_hat(trace[:, burn_in:]) for name, trace in traces.items()}
    means = _halves(fit).mean(axis=1)
    gap = float(np.ptp(means) / max(1.0, abs(means.mean())))
    mixed = r_hat["log_likelihood"] <= _R_HAT_LIMIT
    subject = "The chain has" if len(fit) == 1 else f"The {len(fit)} chains have"
    if mixed:
        verdict = f"{subject} settled at one level of fit."
    elif gap <= _NEGLIGIBLE_GAP:
        verdict = f"{subject} settled to within {gap:.3%} of the log-likelihood."
    elif len(fit) == 1 or means[len(fit) :].mean() - means[: len(fit)].mean() > fit.std(axis=1).mean():
        verdict = f"{subject} not settled: the fit still drifts, by {gap:.1%}. Raise --sweeps."
    else:
        verdict = (
            f"{subject} found different fits, {gap:.1%} apart in log-likelihood. "
            "Groups and predictions draw on all of them, and a member's confidence says how far they agree."
        )
    shown = {name: round(value, 3) if np.isfinite(value) else None for name, value in r_hat.items()}
    verdict += f" R-hat is {r_hat['log_likelihood']:.2f}."
    return {"converged": mixed or gap <= _NEGLIGIBLE_GAP, "verdict": verdict, "r_hat": shown}


def _halves(trace: Floats) -> Floats:
    length = trace.shape[1] // 2
    return np.concatenate([trace[:, :length], trace[:, -length:]])
