"""The posterior over all partitions of a tiny graph, from the generative models alone.

Each partition's evidence is a plain Monte Carlo mean of the likelihood over draws from the priors, the
hyperpriors included. It shares no formula with the samplers.
"""

from itertools import product

import numpy as np
from scipy.integrate import quad
from scipy.special import gammaln

DRAWS = 60_000


def partitions(size):
    """Each partition once, with its groups numbered in order of appearance."""
    return [labels for labels in product(range(size), repeat=size) if labels == canonical(labels)]


def canonical(labels):
    seen = {}
    return tuple(seen.setdefault(label, len(seen)) for label in labels)


def restaurant(labels):
    """The Chinese restaurant's probability, under an Exponential(1) concentration."""
    sizes = np.bincount(labels)

    def density(alpha):
        return alpha ** len(sizes) * np.exp(gammaln(alpha) - gammaln(alpha + len(labels)) - alpha)

    return np.exp(gammaln(sizes).sum()) * quad(density, 0, 60)[0]


def posterior(model, kind, matrix):
    """`matrix` has 1, 0, or NaN for a missing cell. The keys are a tuple of labels for each side."""
    rng, shape, two_sided = np.random.default_rng(0), matrix.shape, kind != "undirected"
    cells = [
        (i, j)
        for i, j in np.argwhere(~np.isnan(matrix))
        if kind == "bipartite" or (i != j if two_sided else i < j)
    ]
    edges = sum(matrix[cell] for cell in cells)
    a = rng.exponential(1, DRAWS)
    b = rng.exponential(1 if model == "rdirm" else (len(cells) + 1) / (edges + 1), DRAWS)
    rates = rng.gamma(a, 1 / b, (*shape, DRAWS)) if model == "rib" else rng.beta(a, b, (*shape, DRAWS))
    noise, sides = rng.random(DRAWS), shape[: 1 + two_sided]
    if model == "rdirm":
        raw = [rng.beta(*rng.exponential(1, (2, DRAWS)), (size, DRAWS)) for size in sides]
    else:
        raw = [rng.gamma(rng.exponential(10, DRAWS), 1, (size, DRAWS)) + 1e-300 for size in sides]

    def relevances(side, labels):
        if model != "rib":
            return raw[side] if model == "rdirm" else np.ones((len(labels), 1))
        return np.array(
            [raw[side][i] / raw[side][np.equal(labels, k)].mean(axis=0) for i, k in enumerate(labels)]
        )

    options = [
        {z: (relevances(s, z), restaurant(z)) for z in partitions(size)} for s, size in enumerate(sides)
    ]
    weights = {}
    for labels in product(*options):
        chosen = [options[side][own] for side, own in enumerate(labels)]
        likelihood = np.prod([prior for _, prior in chosen])
        for i, j in cells:
            block = labels[0][i], labels[-1][j]
            rate, both = (
                rates[block if two_sided else tuple(sorted(block))],
                chosen[0][0][i] * chosen[-1][0][j],
            )
            chance = -np.expm1(-both * rate) if model == "rib" else both * rate + (1 - both) * noise
            likelihood = likelihood * (chance if matrix[i, j] else 1 - chance)
        weights[labels] = likelihood.mean()
    return {labels: weight / sum(weights.values()) for labels, weight in weights.items()}
