"""Running a function over many inputs: in threads, in processes, or on Dask, which repeats a lost worker's work."""

import os
import signal
import sys
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import BrokenExecutor, CancelledError, ThreadPoolExecutor
from contextlib import contextmanager, redirect_stdout
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, TypeVar

from labelparse._util.extras import needs_extra

T = TypeVar("T")
R = TypeVar("R")
Advance = Callable[[int], object]
"""A callback that takes the number of steps just done."""
PATIENCE = 15
"""Seconds to wait for the scheduler, and then for its first worker."""


def threaded(function: Callable[[T], R], items: Iterable[T]) -> list[R]:
    """The results in order. It suits work in NumPy, which lets threads run at once."""
    with ThreadPoolExecutor(min(os.cpu_count() or 1, 4)) as pool:
        return list(pool.map(function, items))


def default_workers() -> int:
    """How many processes to use by default."""
    from joblib import cpu_count  # Unlike the standard library's, it knows a container's limit.

    return min(int(cpu_count()), 8)


def in_processes(
    function: Callable[[T, Advance], R], items: Sequence[T], workers: int, advance: Advance
) -> Iterator[R]:
    """The results in order. `function` takes an item and a callback for its progress, which reaches `advance`.

    Unlike the standard library's pool, joblib needs no `if __name__ == "__main__"` in the user's script.
    """
    import numpy as np
    from joblib import Parallel, delayed

    # Workers end with the run, so that the next run loads a user's parser afresh.
    pool = Parallel(workers, backend="loky", return_as="generator", idle_worker_timeout=1)
    with TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        done, finished = np.memmap(Path(folder, "done"), int, "w+", shape=len(items)), threading.Event()

        def watch() -> None:
            reported = 0
            while not finished.wait(0.2):
                advance(step := int(done.sum()) - reported)
                reported += step

        threading.Thread(target=watch, daemon=True).start()
        try:
            with _ignoring_ctrl_c():
                results = pool(delayed(_in_worker)(function, item, done[at:]) for at, item in enumerate(items))
            yield from results
        except BrokenExecutor:
            raise OSError(
                "a worker process was killed, perhaps for lack of memory; try again with one worker"
            ) from None
        finally:
            finished.set()


@contextmanager
def _ignoring_ctrl_c() -> Iterator[None]:
    """Processes that start in this block ignore Ctrl-C, so that none prints a traceback. Their parent stops them."""
    handler = signal.getsignal(signal.SIGINT)
    if handler is None or threading.current_thread() is not threading.main_thread():
        yield
        return
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, handler)


def _in_worker(function: Callable[[T, Advance], R], item: T, done: Any) -> R:
    def advance(steps: int) -> None:
        done[0] += steps

    with redirect_stdout(sys.stderr):  # What a user's parser prints is no part of the output.
        return function(item, advance)


@dataclass(frozen=True)
class Cluster:
    client: Any
    workers: int

    def map(self, function: Callable[[T], R], items: Iterable[T]) -> Iterator[R]:
        """The results in the order of `items`, of which only a few for each worker are taken ahead."""
        running: deque[Any] = deque()
        for item in items:
            # Dask would search an argument, element by element, for tasks of its own, but leaves a partial alone.
            running.append(self.client.submit(partial(function, item), pure=False))
            if len(running) > 4 * self.workers:
                yield _result(running.popleft())
        while running:
            yield _result(running.popleft())


def _result(future: Any) -> Any:
    from distributed import KilledWorker

    try:
        return future.result()
    except (KilledWorker, CancelledError) as error:
        raise OSError(f"the Dask cluster lost the work: {error}") from None


@contextmanager
def connect(address: str) -> Iterator[Cluster]:
    """Connect to a running scheduler. Its workers need labelparse, and the files at the same paths as here."""
    with needs_extra("dask"):
        from distributed import Client
    try:
        client = Client(address, timeout=PATIENCE, set_as_default=False)  # type: ignore[no-untyped-call]
    except (OSError, ValueError) as error:
        raise OSError(f"no Dask scheduler answers at {address}: {error}") from None
    with client:
        try:
            client.wait_for_workers(1, timeout=PATIENCE)
        except TimeoutError:
            raise OSError(f"the Dask scheduler at {address} has no workers") from None
        yield Cluster(client, len(client.nthreads()))  # type: ignore[no-untyped-call]
