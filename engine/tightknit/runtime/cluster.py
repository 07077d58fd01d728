"""The runtime on a `distributed` cluster.

A job opens a desk on each worker and sends its rounds there. Through the scheduler, a round of tasks
would cost several times as much, and all its arguments would pass through a third process.
"""

from collections import Counter, defaultdict, deque
from collections.abc import Callable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, wait
from typing import Any

from distributed import Client
from distributed.core import clean_exception
from upath import UPath

from tightknit.arrays import Array
from tightknit.runtime.checks import check_visible
from tightknit.runtime.crew import LOOK_EVERY_SECONDS, Crew
from tightknit.runtime.desk import Answer
from tightknit.runtime.link import Link
from tightknit.runtime.mapreduce import Lost, Round, Runtime, Value, cut
from tightknit.runtime.parcels import unpack
from tightknit.runtime.stock import Delivery, Held, Stock

_UNEVEN_HANDS = (6, 2, 1)
"""A worker's share of uneven items comes in ever smaller hands, so that all end at about the same time."""
_MOST_LOSSES = 3
"""Of workers that had the same items. Beyond that, the items themselves are the likely cause."""

Calls = dict[Future[Answer | None], Link]


class Cluster(Runtime):
    remote = True

    def __init__(self, client: Client, scratch: Callable[[], UPath]) -> None:
        super().__init__(max(1, sum(client.nthreads().values())), scratch)
        self.client = client
        self._crew, self._stock = Crew(client), Stock()
        # The desks open while the graph is read.
        self._crew.look()

    def close(self) -> None:
        self._crew.take_leave()

    def check_sees(self, file: UPath) -> None:
        check_visible(self.client, file)

    def worker_memory(self) -> list[tuple[int, int]]:
        workers = self.client.scheduler_info(n_workers=-1)["workers"].values()
        return [(worker["nthreads"], worker["memory_limit"] or 0) for worker in workers]

    def share(self, value: Value) -> Value:
        self._stock.add(value)
        return value

    def _run(self, work: Round, advance: Callable[[int], None]) -> list[Any]:
        links = self._crew.ready()
        self.slots = sum(link.threads for link in links)
        turns = max(1, len(work.items) // self.slots) if work.uneven else 1
        weights = [size * link.threads for size in _UNEVEN_HANDS[-turns:] for link in links]
        hands, calls = cut(work.items, weights), Calls()
        try:
            return self._play(work, hands, links, calls, advance)
        except BaseException:
            # The books no longer say what the desks have.
            for call in calls:
                call.cancel()
            self._crew.dismiss()
            raise

    def _play(
        self,
        work: Round,
        hands: list[list[Any]],
        links: list[Link],
        calls: Calls,
        advance: Callable[[int], None],
    ) -> list[Any]:
        """Each worker's first hand is the one at its own place. The rest go to whoever comes free."""
        arguments = self._stock.arguments(work.shared)
        playing: dict[Link, int] = {}
        users: dict[Held, set[Link]] = defaultdict(set)
        done: list[list[Any]] = [[] for _ in hands]
        losses: Counter[int] = Counter()

        def deal(link: Link, number: int) -> None:
            delivery = Delivery(self._stock, link, (work.task, hands[number], arguments))
            calls[link.ask(**delivery.message(), holding=work.holding)], playing[link] = link, number
            for held in delivery.held:
                users[held].add(link)

        for number, link in enumerate(links):
            if hands[number]:
                deal(link, number)
        waiting = deque(number for number in range(len(links), len(hands)) if hands[number])
        while waiting or calls:
            for link in self._crew.ready() if waiting else ():
                if waiting and link not in playing:
                    deal(link, waiting.popleft())
            for link, answer in self._answers(calls):
                number = playing.pop(link)
                if answer:
                    done[number] = self._opened(answer, link)
                    advance(len(done[number]))
                elif users:
                    raise Lost
                else:
                    losses[number] += 1
                    waiting.append(number)
            if max(losses.values(), default=0) > _MOST_LOSSES:
                raise OSError("Workers keep dying of the same tasks. Look at their logs and their memory.")
        for held, where in users.items():
            held.move_to(where)
        return [value for hand in done for value in hand]

    def _answers(self, calls: Calls) -> Iterator[tuple[Link, Answer | None]]:
        """Wait a little, and take the calls that have ended. A lost worker's answer is None."""
        wait(calls, LOOK_EVERY_SECONDS, FIRST_COMPLETED)
        self._crew.look()
        for call in [call for call, link in calls.items() if call.done() or link.closed]:
            link, answer = calls.pop(call), None if call.cancel() else call.result()
            if answer is None:
                link.close()
            yield link, answer

    def _opened(self, answer: Answer, link: Link) -> list[Any]:
        if "error" in answer:
            _, error, traceback = clean_exception(**answer["error"])
            raise error.with_traceback(traceback)
        if "silent" in answer:
            raise Lost(f"The worker at {link.address} could not reach the one at {answer['silent']}.")
        parts = [unpack(parcel, lambda name: Held(name, link, self._fetch)) for parcel in answer["parcels"]]
        return parts[0] if len(parts) == 1 else list(zip(*parts, strict=True))

    def _fetch(self, held: Held) -> Array:
        link = held.lender()
        calls = {link.ask(lend=[held.name]): link}
        while calls:
            for _, answer in self._answers(calls):
                if answer:
                    found: Array = self._opened(answer, link)[0]
                    return found
        return self._fetch(held)
