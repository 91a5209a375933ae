"""Workers on a Ray cluster. Each is an actor, so what it loads stays loaded."""

from __future__ import annotations

import logging
import os
import secrets
import socket
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import Future
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from butfor.core.errors import InputError
from butfor.core.extras import optional_imports
from butfor.jobs.workers import Worker, cores_here, thread_limits

MODEL_CORES = 4  # of a worker with a large model
PATIENCE = 5  # seconds for a cluster's head to answer
Environment = Mapping[str, str | None]


@dataclass(frozen=True)
class Cluster:
    size: int
    deaths: type[BaseException]
    hire: Callable[[], Worker]
    share: Callable[[object], object]


@contextmanager
def cluster(address: str, workers: int | None, large_model: bool, gpu: bool) -> Iterator[Cluster]:
    with _connected(address) as (ray, environment):
        nodes = [node["Resources"] for node in ray.nodes() if node["Alive"]]
        gpu = gpu and any(node.get("GPU") for node in nodes)
        rooms = [int(node.get("CPU", 0)) for node in nodes]
        cores = min([MODEL_CORES, *filter(None, rooms)]) if large_model and not gpu else 1
        room = sum(int(n.get("GPU", 0)) for n in nodes) if gpu else sum(r // cores for r in rooms)
        actors = ray.remote(num_cpus=cores, num_gpus=int(gpu))(_Actor)
        start = {**environment, **thread_limits(cores)}, Path.cwd()
        yield Cluster(
            workers or max(room, 1),
            ray.exceptions.RayActorError,
            lambda: _Remote(actors.remote(*start), ray.kill),
            ray.put,
        )


class _Actor:
    def __init__(self, environment: Environment, folder: Path) -> None:
        _set(environment)
        # Where it is shared, a model's or a function's path may be relative.
        with suppress(OSError):
            os.chdir(folder)

    def call(self, function: Callable[..., Any], *arguments: Any) -> Any:
        return function(*arguments)


@dataclass(frozen=True)
class _Remote:
    actor: Any
    kill: Callable[[Any], None]

    def call(self, function: Callable[..., Any], *arguments: Any) -> Future[Any]:
        return self.actor.call.remote(function, *arguments).future()  # type: ignore[no-any-return]

    def stop(self, at_once: bool) -> None:
        self.kill(self.actor)


@contextmanager
def _connected(address: str) -> Iterator[tuple[Any, Environment]]:
    """Ray, and the variables that a worker is to put back. A session of the caller's own is used,
    and left open."""
    local = address == "local"
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        before = _set(_confined(closed.getsockname()[1]) if local else {})
        try:
            with optional_imports():
                import ray
            if started := not ray.is_initialized():
                _start(ray, address)
        finally:
            _set(before)
        try:
            yield ray, {name: value for name, value in before.items() if "proxy" in name}
        finally:
            if started:
                ray.shutdown()


def _confined(port: int) -> Environment:
    """A cluster of our own listens on loopback alone. Even with its statistics off, Ray asks the
    clouds' metadata servers where it runs, so its proxy is a port that refuses."""
    proxy = f"http://127.0.0.1:{port}"
    return {
        "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
        "RAY_USAGE_STATS_ENABLED": "0",
        "RAY_AUTH_TOKEN": os.environ.get("RAY_AUTH_TOKEN") or secrets.token_hex(),
        "http_proxy": proxy,
        "https_proxy": proxy,
        "no_proxy": "127.0.0.1,localhost",
    }


def _start(ray: Any, address: str) -> None:
    own = {"num_cpus": cores_here(), "include_dashboard": False} if address == "local" else {}
    host, _, port = address.rpartition(":")
    if address not in ("local", "auto") and not (host and port.isdecimal() and "/" not in host):
        raise InputError(f"ray must be local, auto, or a head's HOST:PORT, not {address!r}")
    # Ray keeps the first token that it reads, and the last cluster's may be another.
    ray._raylet.AuthenticationTokenLoader.instance().reset_cache()
    try:
        if host:  # Ray itself would try for minutes
            socket.create_connection((host.strip("[]"), int(port)), PATIENCE).close()
        ray.init(address, logging_level=logging.ERROR, log_to_driver=False, **own)
    except (OSError, OverflowError, RuntimeError, ValueError, ray.exceptions.RayError) as error:
        reason = " ".join(str(getattr(error, "strerror", None) or error).split())
        raise InputError(f"cannot join the Ray cluster {address}: {reason:.300}") from None


def _set(environment: Environment) -> Environment:
    """Set or unset variables, and give what they were."""
    before = {name: os.environ.pop(name, None) for name in environment}
    os.environ.update({name: value for name, value in environment.items() if value is not None})
    return before
