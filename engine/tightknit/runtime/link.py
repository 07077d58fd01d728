"""The coordinator's line to its desk on one worker."""

import asyncio
from collections import deque
from collections.abc import Coroutine
from concurrent.futures import Future
from typing import Any, TypeVar
from uuid import uuid4

from distributed import Client

from tightknit.runtime.desk import Answer, await_desk, keep_desk

Value = TypeVar("Value")

_DIRECT_SECONDS = 2.0


class Link:
    def __init__(self, client: Client, address: str, threads: int) -> None:
        self.address, self.threads, self.desk = address, threads, f"tightknit-{uuid4().hex}"
        self.closed = False
        self.unwanted: deque[str] = deque()
        """The names of values that the desk can drop."""
        self._client, self._direct = client, True
        self._keeper = client.submit(keep_desk, self.desk, key=self.desk, workers=[address])
        self.greeting = self._start(self._greet())
        """Ends true once the desk is open, or false if it will not be."""

    def ask(self, **message: Any) -> Future[Answer | None]:
        """The answer is None where the worker or its desk has gone."""
        return self._start(self._ask(message))

    def close(self) -> None:
        self.closed = True
        self.greeting.cancel()
        self._keeper.release()

    def take_leave(self) -> Future[Any]:
        """End the desk's task now. A worker that is stopped while that runs would log a warning."""

        async def leave() -> None:
            if await asyncio.wrap_future(self.greeting):
                await self._ask({"dismiss": True})
                await self._keeper

        return self._start(leave())

    async def _greet(self) -> bool:
        try:
            opened = await self._client.run(await_desk, self.desk, workers=[self.address], on_error="return")
        except OSError:
            return False
        if opened.get(self.address) is not True:
            return False
        try:
            await asyncio.wait_for(self._client.rpc(self.address).ping(), _DIRECT_SECONDS)
        except OSError:
            # Many clusters let a client reach the scheduler alone.
            self._direct = False
        return True

    async def _ask(self, message: dict[str, Any]) -> Answer | None:
        answer: Answer | None
        try:
            if self._direct:
                answer = await getattr(self._client.rpc(self.address), self.desk)(**message)
            else:
                answer = await self._client.scheduler.proxy(
                    worker=self.address, msg={"op": self.desk, **message}
                )
        except OSError:
            return None
        return answer

    def _start(self, call: Coroutine[Any, Any, Value]) -> Future[Value]:
        return asyncio.run_coroutine_threadsafe(call, self._client.loop.asyncio_loop)
