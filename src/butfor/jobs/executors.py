"""Where shards run: in this process, in others on this machine, or on a Ray cluster. A job knows
nothing of this."""

from __future__ import annotations

from collections import Counter, deque
from collections.abc import Callable, Generator, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from contextlib import AbstractContextManager, closing, contextmanager, nullcontext
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

from butfor.core.errors import InputError
from butfor.jobs.cluster import cluster
from butfor.jobs.workers import Crew, LocalCrew, Worker, begin, cores_here, do, versions

Shard = TypeVar("Shard")
Result = TypeVar("Result")
MOST_WORKERS = 100_000
TRIES = 3  # workers that may die at one shard, or in a row as they start


@dataclass(frozen=True)
class Executor:
    workers: int | None = None
    """By default, as many as there is room for."""
    ray: str | None = None
    """A cluster's address, or ``local``."""
    large_model: bool = False
    """Whether a worker uses several cores by itself, and much memory."""
    gpu: bool = False
    """Whether a worker would use a GPU."""
    worth: int = 1
    """The fewest shards that repay starting a worker on this machine, unless workers are asked
    for."""
    crashes: int = 0
    """How often a shard's work may itself end its process, and get further the next time."""

    def __post_init__(self) -> None:
        most = MOST_WORKERS if self.ray else 1024
        if self.workers is not None and not 1 <= self.workers <= most:
            raise InputError(f"workers must be from 1 to {most:,}, not {self.workers}")

    def runs_here(self, tasks: int) -> bool:
        """Whether the work stays in this process."""
        return not (self.ray or self.crashes) and self._local_workers(tasks) == 1

    def _local_workers(self, tasks: int) -> int:
        usual = 1 if self.large_model or self.gpu else min(cores_here(), tasks // self.worth)
        return max(1, min(self.workers or usual, tasks))

    @contextmanager
    def running(
        self, work: Callable[[Shard], Result], shards: Sequence[Shard], shared: Sequence[Path] = ()
    ) -> Iterator[Iterator[tuple[Shard, Result]]]:
        """Each shard with its result, as they finish. Each worker gets ``work`` once, so what that
        loads stays loaded. A shard whose worker dies goes to another. Every worker must see the
        ``shared`` paths."""
        if not shards or self.runs_here(len(shards)):
            yield ((shard, work(shard)) for shard in shards)
            return
        with self._crew(len(shards)) as crew:
            start = (crew.share(work), versions(), [path.absolute() for path in shared])
            with closing(_dispatched(crew, start, shards, TRIES + self.crashes)) as results:
                yield results

    def _crew(self, tasks: int) -> AbstractContextManager[Crew]:
        if not self.ray:
            size = self._local_workers(tasks)
            return nullcontext(
                LocalCrew(size, cores_here() // size if self.large_model or self.worth > 1 else 1)
            )
        return cluster(self.ray, self.workers, self.large_model, self.gpu)


def _dispatched(
    crew: Crew, start: tuple[Any, ...], shards: Sequence[Shard], tries: int
) -> Generator[tuple[Shard, Any], None, None]:
    """A worker gets a shard only once it has started, so none waits for a node that is gone."""
    waiting, left, deaths = deque(range(len(shards))), len(shards), Counter[int | None]()
    busy: dict[Future[Any], tuple[Worker, int | None]] = {}

    def hire() -> None:
        worker = crew.hire()
        busy[worker.call(begin, *start)] = worker, None

    try:
        for _ in range(min(crew.size, left)):
            hire()
        while left:
            for future in wait(busy, return_when=FIRST_COMPLETED).done:
                worker, index = busy[future]
                if isinstance(error := future.exception(), crew.deaths):
                    busy.pop(future)[0].stop(at_once=True)
                    deaths[index] += 1
                    if deaths[index] >= (TRIES * crew.size if index is None else tries):
                        raise InputError(_lost(error, index is None))
                    waiting.extendleft([] if index is None else [index])
                    hire()
                    continue
                if isinstance(result := future.result(), InputError | OSError):
                    raise result
                if waiting:
                    following = waiting.popleft()
                    busy[worker.call(do, shards[following])] = worker, following
                else:
                    worker.stop(at_once=False)
                del busy[future]
                if index is None:
                    deaths[None] = 0
                else:
                    left -= 1
                    yield shards[index], result
    finally:
        for worker, _ in busy.values():
            worker.stop(at_once=True)


def _lost(error: BaseException, starting: bool) -> str:
    if starting:
        last = str(error).strip().splitlines()[-1:] or [type(error).__name__]
        return f"the workers do not start; is butfor installed on every node? {last[0]:.200}"
    return (
        "workers keep dying, perhaps for lack of memory; run again to resume, with fewer --workers"
    )
