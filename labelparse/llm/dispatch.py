"""Sending many requests to one provider: a bounded number at a time, each tried again after a wait."""

import asyncio
import os
import queue
import random
import threading
import time
from collections.abc import Awaitable, Callable, Generator, Iterator, Sequence
from functools import cache
from typing import NamedTuple

from labelparse.llm.interface import Completion, Request

FIRST_WAIT = 1.0
LONGEST_WAIT = 60.0
# A provider is taken to be down after this many requests in a row have failed.
OUTAGE = 16
# The least seconds between two requests. In a burst, each would wait for litellm's CPU work on all the others.
SPACING = 0.004


class Retry(NamedTuple):
    """A failed attempt, to be tried again unless it is `final`. `wait` is the seconds that the provider asked for."""

    failure: Completion
    wait: float | None = None
    throttled: bool = False
    final: bool = False


Attempt = Callable[[Request], Awaitable[Completion | Retry]]


def dispatch(
    attempt: Attempt, requests: Sequence[Request], concurrency: int, attempts: int
) -> Generator[dict[int, Completion], None, None]:
    """Completions by their request's index, as they arrive. An error that `attempt` raises stops all requests."""
    sender = _Sender(attempt, attempts)
    work = asyncio.run_coroutine_threadsafe(sender.send_all(requests, concurrency), _loop(os.getpid()))
    work.add_done_callback(lambda _: sender.finished.put(None))
    try:
        while True:
            ready = [sender.finished.get()]
            ready += [sender.finished.get() for _ in range(sender.finished.qsize())]
            if batch := dict(entry for entry in ready if entry):
                yield batch
            if None in ready:
                return work.result()
    finally:
        work.cancel()


@cache
def _loop(pid: int) -> asyncio.AbstractEventLoop:
    """One loop per process, on its own thread: callers may be inside a loop, and litellm keeps its clients by loop."""
    loop = asyncio.new_event_loop()
    threading.Thread(target=loop.run_forever, name="labelparse-requests", daemon=True).start()
    return loop


class _Sender:
    def __init__(self, attempt: Attempt, attempts: int) -> None:
        self.attempt = attempt
        self.attempts = attempts
        self.finished: queue.SimpleQueue[tuple[int, Completion] | None] = queue.SimpleQueue()
        self.jitter = random.Random()
        self.start_lock = asyncio.Lock()
        self.paused_until = 0.0
        self.answered = 0
        self.failed_in_a_row = 0
        self.last_error: str | None = None

    async def send_all(self, requests: Sequence[Request], concurrency: int) -> None:
        waiting = enumerate(requests)
        workers = [asyncio.create_task(self._work(waiting)) for _ in range(min(concurrency, len(requests)))]
        try:
            await asyncio.gather(*workers)
        finally:
            for worker in workers:
                worker.cancel()

    async def _work(self, waiting: Iterator[tuple[int, Request]]) -> None:
        for index, request in waiting:
            if self.failed_in_a_row < OUTAGE:
                completion = await self._send(request)
            else:
                completion = Completion(error=f"not sent after {OUTAGE} failures in a row: {self.last_error}")
            self.finished.put((index, completion))

    async def _send(self, request: Request) -> Completion:
        failures, answered = 0, self.answered
        while True:
            async with self.start_lock:
                while (pause := self.paused_until - time.monotonic()) > 0:
                    await asyncio.sleep(pause)
                self.paused_until = time.monotonic() + SPACING
            outcome = await self.attempt(request)
            if isinstance(outcome, Completion):
                self.answered += 1
                self.failed_in_a_row = 0
                return outcome
            # Losing a rate limit's slot to another request says nothing about this one.
            failures += not (outcome.throttled and self.answered > answered)
            answered = self.answered
            if outcome.wait is not None:
                # The wait is for the whole account, so it holds back the other requests too.
                self.paused_until = max(self.paused_until, time.monotonic() + outcome.wait)
            if outcome.final or failures >= self.attempts:
                self.failed_in_a_row += 1
                self.last_error = outcome.failure.error
                return outcome.failure
            if not outcome.wait:
                ceiling = min(FIRST_WAIT * 2 ** min(max(failures - 1, 0), 16), LONGEST_WAIT)
                await asyncio.sleep(self.jitter.uniform(ceiling / 2, ceiling))
