"""Heavy work for requests: a few at a time, a bounded line behind them, and none for nobody."""

import asyncio
from collections.abc import Callable
from typing import TypeVar

from anyio import CancelScope, CapacityLimiter, to_thread
from fastapi import HTTPException, Request
from starlette.requests import ClientDisconnect

T = TypeVar("T")


class Cores:
    def __init__(self, n_threads: int, max_waiting: int) -> None:
        self._limiter = CapacityLimiter(n_threads)
        self._room = n_threads + max_waiting
        self.n_requests = 0
        """How many are at work or waiting."""

    def require_room(self) -> None:
        if self.n_requests >= self._room:
            detail = "The service is busy. Try again in a moment, or send many files as a job."
            raise HTTPException(429, detail, {"Retry-After": "2"})

    async def run(self, work: Callable[[], T], request: Request) -> T:
        """Do some work in a thread, once a core is free.

        The request's body must have been read. Long work should call `check_cancelled`.
        """
        self.require_room()
        self.n_requests += 1
        with CancelScope() as scope:
            watcher = asyncio.create_task(_cancel_once_gone(request, scope))
            try:
                return await to_thread.run_sync(work, limiter=self._limiter)
            finally:
                self.n_requests -= 1
                watcher.cancel()
        raise ClientDisconnect


async def _cancel_once_gone(request: Request, scope: CancelScope) -> None:
    while (await request.receive())["type"] != "http.disconnect":
        pass
    scope.cancel()
