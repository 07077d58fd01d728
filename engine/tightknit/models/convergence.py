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
    converged = r_hat["log_likelihood"] <= _R_HAT_LIMIT or gap <= _NEGLIGIBLE_GAP
    groups = traces["groups"][:, burn_in:]
    fewest, most = int(groups.min()), int(groups.max())
    count = f"{fewest:,}" if fewest == most else f"{fewest:,} to {most:,}"
    figures = f"R-hat {r_hat['log_likelihood']:.2f}; groups in the draws: {count}"
    subject = "The chain has" if len(fit) == 1 else f"The {len(fit)} chains have"
    if r_hat["log_likelihood"] <= _R_HAT_LIMIT:
        verdict = f"{subject} settled at one level of fit ({figures})."
    elif converged:
        verdict = f"{subject} settled to within {gap:.3%} of the log-likelihood ({figures})."
    else:
        verdict = (
            f"{subject} not settled: the log-likelihood differs by {gap:.1%} between stretches ({figures}). "
            "The groups are one good fit among several. More --sweeps may improve them."
        )
    shown = {name: round(value, 3) if np.isfinite(value) else None for name, value in r_hat.items()}
    return {"converged": bool(converged), "verdict": verdict, "r_hat": shown}


def _halves(trace: Floats) -> Floats:
    length = trace.shape[1] // 2
    return np.concatenate([trace[:, :length], trace[:, -length:]])
