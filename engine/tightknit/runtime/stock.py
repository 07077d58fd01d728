"""The coordinator's books: which desk has which value, and what a desk lacks for its next piece of work."""

import weakref
from collections import defaultdict
from collections.abc import Callable
from contextlib import suppress
from itertools import count
from typing import Any

from tightknit.arrays import Array
from tightknit.runtime.link import Link
from tightknit.runtime.mapreduce import Lost
from tightknit.runtime.parcels import Parcel, pack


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
        raise Lost("A worker was lost with its part of the state.")

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Array:
        return self._fetch(self)


class Stock:
    """The values that were shared, by their identity, for as long as they live."""

    def __init__(self) -> None:
        self.entries: dict[int, Entry] = {}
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


class Delivery:
    """One piece of work, packed for one desk."""

    def __init__(self, stock: Stock, link: Link, order: Any) -> None:
        self.held: set[Held] = set()
        self._stock, self._link = stock, link
        self._shipped: dict[str, Parcel] = {}
        self._order = self._pack(order)

    def message(self) -> dict[str, Any]:
        link, loans = self._link, defaultdict(list)
        for held in self.held:
            if link not in held.links:
                loans[held.lender()].append(held.name)
        return {
            "drop": [link.unwanted.popleft() for _ in range(len(link.unwanted))],
            "borrow": [(lender.address, lender.desk, names) for lender, names in loans.items()],
            "ship": self._shipped,
            "order": self._order,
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
                self._shipped[entry.name] = self._pack(value)
            return entry.name

        return pack(whole, name_of)
