"""The coordinator's books: which desk has which value, and what a desk lacks for its next piece of work."""

import weakref
from collections import defaultdict
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from itertools import count
from typing import Any

import numpy as np

from tightknit.arrays import Array, Ints
from tightknit.runtime.link import Link
from tightknit.runtime.mapreduce import Lost
from tightknit.runtime.parcels import Parcel, pack

_LONG_VECTOR = 1 << 16


class Entry:
    """A value on some desks. They drop it when this object goes."""

    def __init__(self, name: str, *links: Link) -> None:
        self.name, self.links = name, set(links)

    def move_to(self, links: set[Link]) -> None:
        for link in self.links - links:
            link.unwanted.append(self.name)
        self.links = links

    def __del__(self) -> None:
        self.move_to(set())


class Held(Entry):
    """Stands for an array that only workers have. It stays where it was last used."""

    def __init__(self, name: str, link: Link, fetch: Callable[["Held"], Array]) -> None:
        super().__init__(name, link)
        self._fetch = fetch

    def lender(self) -> Link:
        for link in self.links:
            if not link.closed:
                return link
        raise Lost

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Array:
        return self._fetch(self)


@dataclass(eq=False)
class _Arguments:
    """A round's shared arguments as one value, which a desk gets once for all its work in that round."""

    values: tuple[Any, ...]

    def __reduce__(self) -> tuple[Any, ...]:
        return tuple, (self.values,)


@dataclass(frozen=True, eq=False)
class _Patch:
    """Unpickles as `earlier` with other values in a few places."""

    earlier: Array
    places: Ints
    values: Array

    def __reduce__(self) -> tuple[Any, ...]:
        return _patched, (self.earlier, self.places, self.values)


def _patched(earlier: Array, places: Ints, values: Array) -> Array:
    patched = earlier.copy()
    patched[places] = values
    return patched


class Stock:
    """The values that were shared, by their identity, for as long as they live."""

    def __init__(self) -> None:
        self.entries: dict[int, Entry] = {}
        self.patches: dict[int, _Patch] = {}
        """How this round's vectors differ from the last round's, where that is little."""
        self._vectors: dict[tuple[str, int], Array] = {}
        self._numbers = count()

    def add(self, value: Any) -> None:
        if isinstance(value, tuple):
            for member in value:
                self.add(member)
        elif id(value) not in self.entries:
            # Numbers and the like take no weak reference, and are as cheap as their names.
            with suppress(TypeError):
                weakref.finalize(value, self.entries.pop, id(value)).atexit = False
                self.entries[id(value)] = Entry(str(next(self._numbers)))

    def arguments(self, shared: tuple[Any, ...]) -> object:
        """Begin a round. The answer unpickles as `shared`."""
        before, self._vectors, self.patches = self._vectors, {}, {}
        arguments = _Arguments(tuple(self._version(value, before) for value in shared))
        self.add(arguments)
        return arguments

    def _version(self, value: Any, before: dict[tuple[str, int], Array]) -> Any:
        """A lasting copy of a long vector. Such a state tends to come again, with few changes."""
        is_long = isinstance(value, np.ndarray) and value.ndim == 1 and len(value) >= _LONG_VECTOR
        if not is_long or value.dtype.kind not in "biuf" or id(value) in self.entries:
            return value
        kind, bits = (value.dtype.str, len(value)), f"u{value.itemsize}"
        vector = self._vectors[kind] = value.copy()
        self.add(vector)
        if (earlier := before.get(kind)) is not None:
            changed = vector.view(bits) != earlier.view(bits)
            if np.count_nonzero(changed) * (8 + value.itemsize) < value.nbytes // 2:
                places = np.flatnonzero(changed)
                self.patches[id(vector)] = _Patch(earlier, places, vector[places])
        return vector


class Delivery:
    """One piece of work, packed for one desk."""

    def __init__(self, stock: Stock, link: Link, order: Any) -> None:
        self.held: set[Held] = set()
        self._stock, self._link = stock, link
        self._shipped: dict[str, Parcel] = {}
        self._shipped["order"] = self._pack(order)

    def message(self) -> dict[str, Any]:
        link, loans = self._link, defaultdict(list)
        for held in self.held:
            if link not in held.links:
                loans[held.lender()].append(held.name)
        return {
            "drop": [link.unwanted.popleft() for _ in range(len(link.unwanted))],
            "borrow": [(lender.address, lender.desk, names) for lender, names in loans.items()],
            "ship": self._shipped,
        }

    def _pack(self, whole: Any) -> Parcel:
        entries = self._stock.entries

        def name_of(value: Any) -> str | None:
            if type(value) is Held:
                self.held.add(value)
                return value.name
            if (entry := entries.get(id(value))) is None or value is whole:
                return None
            if self._link not in entry.links:
                entry.links.add(self._link)
                # Whatever it refers to is shipped before it.
                patch = self._stock.patches.get(id(value))
                patchable = patch and self._link in entries[id(patch.earlier)].links
                self._shipped[entry.name] = self._pack(patch if patchable else value)
            return entry.name

        return pack(whole, name_of)
