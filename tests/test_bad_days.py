"""Every long job is killed, interrupted, starved of disk and raced, and ends as if it was not."""

import ctypes
import multiprocessing
import os
import random
import shutil
import signal
import sys
import time
from contextlib import suppress
from importlib import import_module
from typing import NamedTuple

import pytest
from fake_server import serving
from long_jobs import JOBS, job_of, visible
from stand_ins import teacher

import butfor
from butfor.cake.settings import ENCODER

KILLS, INTERRUPTS = 20, 3
REFUSED, INTERRUPTED, NO_MOUNTS = 2, 130, 77
# Children are forked from one that has loaded the libraries, so that a stop falls within the work.
PROCESSES = multiprocessing.get_context("forkserver")
PROCESSES.set_forkserver_preload(
    [
        __name__,
        "butfor.api.training",
        "butfor.api.folders",
        "butfor.cake.replies",
        "butfor.language.local",
        "butfor.language.served",
        "butfor.vision.streams",
        "torch._dynamo",
        "transformers.models.bert.modeling_bert",
        "transformers.models.resnet.modeling_resnet",
    ]
)


def attempt(job, out, cache):
    os.environ["BUTFOR_CACHE"] = str(cache)
    for module in ("cake.build", "epic.build", "features"):
        import_module(f"butfor.datasets.{module}").SHARD = 3
    job(out)


def child(job, out, ready):
    os.setsid()
    try:
        ready.set()
        attempt(job, out, out.with_suffix(".cache"))
    except KeyboardInterrupt:
        sys.exit(INTERRUPTED)
    except butfor.InputError as error:
        assert "another run is writing there" in str(error), error
        sys.exit(REFUSED)


def started(job, out):
    process = PROCESSES.Process(target=child, args=(job, out, ready := PROCESSES.Event()))
    process.start()
    assert ready.wait(120)
    return process


def status_of(process):
    process.join(120)
    return process.exitcode


class Whole(NamedTuple):
    job: object
    files: dict
    seconds: float


@pytest.fixture(scope="module", params=JOBS)
def whole(request, tmp_path_factory, hub):
    folder = tmp_path_factory.mktemp(request.param)
    if request.param == "cake":
        hub(ENCODER)
    with serving(teacher) as server:
        job = job_of(request.param, folder, server.url)
        job.keywords.update(
            {"features": {"workers": 1}, "carve": {"workers": 2}}.get(request.param, {})
        )
        process, began = started(job, folder / "whole"), time.monotonic()
        assert status_of(process) == 0
        yield Whole(job, visible(folder / "whole"), time.monotonic() - began)


def opens(out, whole):
    """Whether the folder is taken for finished, which it then must be."""
    try:
        butfor.Checkpoint.read(
            out, "ranker"
        ) if "model.json" in whole.files else butfor.load_dataset(out)
    except butfor.InputError:
        # A training's log grows; any other file is whole, or is not there.
        for name, content in visible(out).items():
            assert name.endswith(("metrics.jsonl", "curve.svg")) or content == whole.files[name]
        return False
    assert visible(out) == whole.files
    return True


def killed_at_random(whole, folder):
    chance, stops = random.Random(0), [signal.SIGKILL] * KILLS + [signal.SIGINT] * INTERRUPTS
    chance.shuffle(stops)
    round, longest = 0, whole.seconds
    while stops:
        process = started(whole.job, out := folder / str(round))
        process.join(chance.uniform(0, longest))
        with suppress(ProcessLookupError):
            # Ctrl-C reaches the workers too; kill -9 leaves them behind.
            (os.kill if stops[-1] == signal.SIGKILL else os.killpg)(process.pid, stops[-1])
        status = status_of(process)
        assert status in (0, -stops[-1], INTERRUPTED)
        if status:
            stops.pop()
        else:
            longest *= 0.9  # the machine may be less busy than it was
        finished = opens(out, whole)
        assert finished or status
        round += finished
    assert status_of(started(whole.job, out)) == 0
    assert opens(out, whole)


def starve(whole, folder):
    """On a disk of this process's own, which grows after each failure."""
    libc, disk = ctypes.CDLL(None), folder / "disk"
    own_mounts, private_throughout, remount = 0x20000, 0x44000, 0x20
    disk.mkdir()
    if (
        sys.platform != "linux"
        or libc.unshare(own_mounts)
        or libc.mount(None, b"/", None, private_throughout, None)
    ):
        sys.exit(NO_MOUNTS)
    needed = sum(len(content) + 4096 for content in whole.files.values())
    for failures in range(100):
        size = b"size=%d" % (4096 + needed * failures**2 // 9)
        assert libc.mount(b"tmpfs", bytes(disk), b"tmpfs", remount * bool(failures), size) == 0
        try:
            attempt(whole.job, disk / "out", folder / "cache")
            break
        except butfor.InputError as error:
            assert "no space left" in str(error) and ".shards" not in str(error), error
            opens(disk / "out", whole)
    assert failures > 1
    shutil.copytree(disk / "out", folder / "out")


def test_a_job_ends_the_same_whatever_befalls_it(whole, tmp_path, subtests):
    with subtests.test("kill -9 and Ctrl-C"):
        killed_at_random(whole, tmp_path)
    with subtests.test("two runs at once"):
        rivals = [started(whole.job, tmp_path / "shared") for _ in range(2)]
        assert sorted(map(status_of, rivals)) in ([0, REFUSED], [0, 0])
        assert opens(tmp_path / "shared", whole)
    with subtests.test("a full disk"):
        (process := PROCESSES.Process(target=starve, args=(whole, tmp_path))).start()
        if status_of(process) == NO_MOUNTS:
            pytest.skip("a small disk cannot be mounted without privileges")
        assert process.exitcode == 0
        assert opens(tmp_path / "out", whole)
