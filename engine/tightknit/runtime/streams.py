"""Random numbers keyed by what they are for, so that no result depends on who draws them, or when."""

import numpy as np

from tightknit.runtime.jit import inline

_GOLDEN = np.uint64(0x9E3779B97F4A7C15)


def generator(*key: int) -> np.random.Generator:
    """A NumPy stream of its own for a key such as (seed, chain, sweep, purpose)."""
    # The length comes first, because NumPy pads short seeds with zeros.
    return np.random.default_rng([len(key), *key])


def stream_key(*key: int) -> np.uint64:
    """The same kind of key as one word, for kernels to `branch` and draw from."""
    return np.uint64(np.random.SeedSequence([len(key), *key]).generate_state(1, np.uint64)[0])


@inline
def branch(key: np.uint64, item: int) -> np.uint64:
    """The key of one item within a stream: step `item` of SplitMix64 started at `key`."""
    word = key + (np.uint64(item) + np.uint64(1)) * _GOLDEN
    word = (word ^ (word >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    word = (word ^ (word >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return word ^ (word >> np.uint64(31))


@inline
def uniform(key: np.uint64, item: int) -> float:
    """The item's draw from the open interval (0, 1)."""
    return (float(np.int64(branch(key, item) >> np.uint64(12))) + 0.5) * 2.0**-52
