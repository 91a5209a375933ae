"""A worker process: what it does, and how one is started on this machine."""

from __future__ import annotations

import os
import signal
import socket
import sys
import threading
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import Future
from concurrent.futures.process import BrokenProcessPool
from contextlib import contextmanager
from dataclasses import dataclass
from importlib.metadata import version
from multiprocessing import resource_tracker
from pathlib import Path
from typing import Any, Protocol

import loky

from butfor.core.errors import InputError

_work: Callable[[Any], Any]


class Worker(Protocol):
    def call(self, function: Callable[..., Any], *arguments: Any) -> Future[Any]: ...

    def stop(self, at_once: bool) -> None: ...


class Crew(Protocol):
    """A source of workers."""

    @property
    def size(self) -> int: ...

    @property
    def deaths(self) -> type[BaseException]:
        """What a call raises if its worker is lost."""

    def hire(self) -> Worker: ...

    def share(self, value: object) -> object:
        """What to pass for ``value`` in calls to many workers."""


def cores_here() -> int:
    return int(loky.cpu_count())


def versions() -> dict[str, str]:
    """Of what decides a shard's content."""
    return {name: version(name) for name in ("butfor", "pymunk")}


def thread_limits(threads: int) -> dict[str, str]:
    """Beyond a worker's own cores, libraries' threads would only get in each other's way."""
    names = ("OMP_NUM_THREADS", "OPENCV_FOR_THREADS_NUM")
    return dict.fromkeys(names, str(max(1, threads))) | {"OPENBLAS_NUM_THREADS": "1"}


def begin(
    work: Callable[[Any], Any], wanted: Mapping[str, str], shared: Sequence[Path]
) -> InputError | None:
    global _work
    _work, node = work, socket.gethostname()
    for name, found in versions().items():
        if found != wanted[name]:
            return InputError(f"the node {node} has {name} {found}, and this one {wanted[name]}")
    if missing := [path for path in shared if not path.exists()]:
        return InputError(f"the node {node} does not see {missing[0]}; all must share that folder")
    return None


def do(shard: object) -> Any:
    """A user's error comes back as it is, and not wrapped in a traceback."""
    try:
        return _work(shard)
    except (InputError, OSError) as error:
        return error


@dataclass(frozen=True)
class LocalCrew:
    size: int
    threads: int
    deaths = BrokenProcessPool

    def hire(self) -> Worker:
        return _Process(self.threads)

    def share(self, value: object) -> object:
        return value


class _Process:
    """A pool of one, so that its death takes no other worker with it. loky, unlike
    multiprocessing, needs no ``if __name__ == "__main__"`` in a user's script."""

    def __init__(self, threads: int) -> None:
        self._pool = loky.ProcessPoolExecutor(
            1, initializer=_serve, initargs=(os.getpid(),), env=thread_limits(threads)
        )

    def call(self, function: Callable[..., Any], *arguments: Any) -> Future[Any]:
        try:
            with _ctrl_c_held():
                future: Future[Any] = self._pool.submit(function, *arguments)
        except BrokenProcessPool as error:  # it died between two calls
            (future := Future()).set_exception(error)
        return future

    def stop(self, at_once: bool) -> None:
        self._pool.shutdown(wait=at_once, kill_workers=at_once)


@contextmanager
def _ctrl_c_held() -> Iterator[None]:
    """A process that starts meanwhile inherits this, and so is deaf to it from its first line."""
    if sys.platform == "win32":
        yield
        return
    resource_tracker.ensure_running()  # starting that would lift the hold
    before = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)


def _serve(parent: int) -> None:
    """Leave Ctrl-C to the parent, and do not outlive it."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.2)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()
