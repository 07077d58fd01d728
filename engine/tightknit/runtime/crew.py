"""The workers of a cluster that a job has a desk on, as they come and go."""

import time
from concurrent.futures import FIRST_COMPLETED, wait

from distributed import Client

from tightknit.runtime.link import Link

LOOK_EVERY_SECONDS = 1.0
_DESERTED_SECONDS = 600.0
_GATHERING_SECONDS = 5.0


class Crew:
    def __init__(self, client: Client) -> None:
        self._client = client
        self._links: dict[str, Link] = {}
        self._next_look = self._gathered_by = 0.0

    def ready(self) -> list[Link]:
        """The open desks, in a lasting order. It waits until there is one."""
        deserted_since = time.monotonic()
        while True:
            self.look()
            links = [link for _, link in sorted(self._links.items()) if not link.closed]
            opening = [link.greeting for link in links if not link.greeting.done()]
            # A first round on one worker would make it page in the whole graph.
            if opening and (patience := self._gathered_by - time.monotonic()) > 0:
                wait(opening, patience)
            if ready := [link for link in links if link.greeting.done() and link.greeting.result()]:
                return ready
            if opening:
                wait(opening, LOOK_EVERY_SECONDS, FIRST_COMPLETED)
                deserted_since = time.monotonic()
            elif time.monotonic() - deserted_since < _DESERTED_SECONDS:
                time.sleep(LOOK_EVERY_SECONDS / 10)
            else:
                raise OSError(
                    "The cluster has lost all its workers. Start some, and run the command again to resume."
                )

    def look(self) -> None:
        """Now and then, close the links to workers that the scheduler gave up, and open any that lack."""
        if time.monotonic() < self._next_look:
            return
        workers = self._client.nthreads()
        for address, link in list(self._links.items()):
            if address not in workers or link.closed or (link.greeting.done() and not link.greeting.result()):
                self._links.pop(address).close()
        if not self._links:
            self._gathered_by = time.monotonic() + _GATHERING_SECONDS
        for address in workers.keys() - self._links.keys():
            self._links[address] = Link(self._client, address, workers[address])
        self._next_look = time.monotonic() + LOOK_EVERY_SECONDS

    def take_leave(self) -> None:
        leaving = [link.take_leave() for link in self._links.values() if not link.closed]
        for late in wait(leaving, LOOK_EVERY_SECONDS).not_done:
            late.cancel()
        self.dismiss()

    def dismiss(self) -> None:
        """Close every desk, with all that it holds. Later work opens new ones."""
        while self._links:
            self._links.popitem()[1].close()
        self._next_look = 0.0
