"""Where shards run. A job knows nothing of this."""

from __future__ import annotations

import os
import signal
import threading
import time
from collections.abc import Callable, Generator, Iterable
from concurrent.futures import FIRST_COMPLETED, Future, wait
from concurrent.futures.process import BrokenProcessPool
from itertools import islice
from typing import Any, TypeVar

import loky

from butfor.core.errors import InputError

Shard = TypeVar("Shard")
Result = TypeVar("Result")
MOST_WORKERS = 1024
# A worker has one core, so libraries' own threads would only get in each other's way.
ONE_THREAD = dict.fromkeys(
    ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "OPENCV_FOR_THREADS_NUM"), "1"
)


def workers_for(workers: int | None, tasks: int) -> int:
    """How many to start: by default one a core, and no more than have work."""
    if workers is not None and not 1 <= workers <= MOST_WORKERS:
        raise InputError(f"workers must be from 1 to {MOST_WORKERS}, not {workers}")
    return max(1, min(workers or int(loky.cpu_count()), tasks))


def run_locally(
    work: Callable[[Shard], Result], shards: Iterable[Shard], workers: int
) -> Generator[tuple[Shard, Result], None, None]:
    """Each shard with its result, as they finish. One worker is this process itself."""
    if workers == 1:
        yield from ((shard, work(shard)) for shard in shards)
        return
    # loky, unlike multiprocessing, needs no `if __name__ == "__main__"` in a user's script.
    pool = loky.ProcessPoolExecutor(
        workers, initializer=_serve, initargs=(os.getpid(),), env=ONE_THREAD
    )
    waiting = iter(shards)
    running: dict[Future[Any], Shard] = {}
    finished = False
    try:
        while True:
            for shard in islice(waiting, 2 * workers - len(running)):
                running[pool.submit(work, shard)] = shard
            if not running:
                finished = True
                return
            for future in wait(running, return_when=FIRST_COMPLETED).done:
                yield running.pop(future), future.result()
    except BrokenProcessPool:
        raise InputError(
            "a worker died, perhaps for lack of memory; run again to resume, with fewer --workers"
        ) from None
    finally:
        pool.shutdown(kill_workers=not finished)


def _serve(parent: int) -> None:
    """Leave Ctrl-C to the parent, and do not outlive it."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.2)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()
