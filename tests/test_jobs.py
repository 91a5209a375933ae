"""The shard runner, on each executor."""

import glob
import os
import select
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import pytest
from clusters import head_node
from fake_server import serving
from filelock import FileLock
from long_jobs import job_of, visible
from stand_ins import teacher

from butfor import InputError, build_carve
from butfor.cake.settings import ENCODER
from butfor.jobs.executors import Executor
from butfor.jobs.shards import Counts, Job, run_job

HERE = Executor(1)
BUTFOR = [sys.executable, "-m", "butfor"]


@dataclass
class Squares(Job):
    power: int = 2
    fails_at: int | None = None
    dies: int = 0
    """Times, at shard 1."""
    sizes = (2, 2, 2, 1, 1, 1)

    @property
    def settings(self):
        return {"power": self.power}

    @cached_property
    def model(self):
        return f"load {os.urandom(4).hex()}"

    def run(self, shard, folder):
        (folder / "parts").mkdir()
        (folder / "parts" / f"{shard}.txt").write_text(str(shard**self.power))
        if shard == self.fails_at:
            raise OSError(28, "full")
        if shard == 1 and len(list(folder.parent.iterdir())) <= self.dies:
            os.kill(os.getpid(), signal.SIGKILL)
        return Counts({"total": shard**self.power, self.model: 1})

    def finish(self, counts, folder):
        (folder / "total.txt").write_text(str(counts["total"]))


@pytest.fixture(scope="module")
def head(tmp_path_factory):
    if sys.platform != "linux":
        pytest.skip("only Linux has a loopback address for each node")
    cache, root = tmp_path_factory.mktemp("cache"), Path(__file__).parents[1]
    with head_node(
        PYTHONPATH=f"{root}/tests:{root}/benchmarks", BUTFOR_CACHE=str(cache)
    ) as started:
        yield started


@pytest.fixture(params=["here", "processes", "ray"])
def executor(request):
    if request.param == "ray":
        return Executor(ray=request.getfixturevalue("head")[0])
    return Executor(1 + (request.param == "processes"))


def test_a_failed_shard_leaves_nothing_and_the_rest_is_kept(tmp_path, executor):
    with pytest.raises(InputError, match="no space left"):
        run_job(Squares(fails_at=3), tmp_path, executor)
    done = [int(path.stem) for path in tmp_path.glob("parts/*")]
    assert done and 3 not in done and not (tmp_path / "total.txt").exists()
    assert run_job(Squares(fails_at=done[0]), tmp_path, executor)["total"] == 55
    assert (tmp_path / "total.txt").read_text() == "55"


def test_a_model_loads_once_a_worker(tmp_path, executor):
    loads = [key for key in run_job(Squares(), tmp_path, executor) if key.startswith("load")]
    assert 1 <= len(loads) <= (executor.workers or 1)


@pytest.mark.parametrize("executor", ["processes", "ray"], indirect=True)
def test_a_dead_worker_s_shard_goes_to_another(tmp_path, executor):
    assert run_job(Squares(dies=1), tmp_path / "once", executor)["total"] == 55
    with pytest.raises(InputError, match="workers keep dying"):
        run_job(Squares(dies=99), tmp_path / "always", executor)


def test_a_node_must_see_the_folders(tmp_path, head):
    with pytest.raises(InputError, match=r"does not see .*elsewhere; all must share"):
        run_job(Squares(), tmp_path, Executor(ray=head[0]), inputs=[tmp_path / "elsewhere"])


def test_one_program_uses_clusters_with_different_tokens(tmp_path, head, monkeypatch):
    assert run_job(Squares(), tmp_path / "before", Executor(ray=head[0]))["total"] == 55
    with monkeypatch.context() as patch:
        patch.delenv("RAY_AUTH_TOKEN")
        build_carve(tmp_path / "local", videos=2, video=False, labels="paper", ray="local")
    assert run_job(Squares(), tmp_path / "after", Executor(ray=head[0]))["total"] == 55


def test_a_cluster_that_is_not_there(tmp_path):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        for address, problem in (
            (f"127.0.0.1:{closed.getsockname()[1]}", "cannot join .* refused"),
            ("nonsense", "HOST:PORT"),
        ):
            with pytest.raises(InputError, match=problem):
                run_job(Squares(), tmp_path, Executor(ray=address))


@pytest.mark.parametrize("name", ["cake", "epic-ar", "features", "why"])
def test_a_cluster_gives_what_one_machine_does(tmp_path, head, hub, name, monkeypatch):
    hub(ENCODER)
    monkeypatch.chdir(tmp_path)
    with serving(teacher) as server:
        job = job_of(name, Path(), server.url)
        job("here", workers=1), job("there", ray=head[0])
    assert visible(Path("there")) == visible(Path("here"))


def carve_build(out, *options):
    command = "build carve --videos 400 --labels paper --no-video --out"
    return subprocess.Popen(
        [*BUTFOR, *command.split(), out, *options],
        stdout=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
        text=True,
        start_new_session=True,
    )


def ended(process):
    """It returns only once local workers, which share the pipe, are gone too."""
    said = process.communicate(timeout=240)[1]
    assert "Traceback" not in said
    return process.returncode


def wait_for(pattern, count, process):
    while len(glob.glob(str(pattern))) < count:  # noqa: PTH207 (Path.glob trips as folders go)
        assert process.poll() is None
        time.sleep(0.01)


@pytest.fixture(scope="module")
def carve(tmp_path_factory):
    out = tmp_path_factory.mktemp("carve")
    assert ended(carve_build(out)) == 0
    return visible(out)


@pytest.mark.parametrize("killed", [False, True])
def test_two_nodes_build_the_same_tables(tmp_path, head, carve, killed):
    address, join = head
    with join() as second:
        process = carve_build(tmp_path, "--ray", address)
        # Each node has one core, so two shards under way mean that both are at work.
        wait_for(tmp_path / ".shards/scratch-*/*/*", 2, process)
        if killed:
            os.killpg(second.pid, signal.SIGKILL)
        assert ended(process) == 0
    assert visible(tmp_path) == carve


def test_a_local_cluster_asks_nothing_of_the_network(tmp_path, carve, monkeypatch):
    """Whatever Ray sent out would come to this proxy."""
    with socket.create_server(("127.0.0.1", 0)) as proxy:
        for name in ("http_proxy", "https_proxy"):
            monkeypatch.setenv(name, f"http://127.0.0.1:{proxy.getsockname()[1]}")
        monkeypatch.setenv("no_proxy", "127.0.0.1,localhost")
        monkeypatch.setenv("RAY_TMPDIR", logs := tempfile.mkdtemp())
        assert ended(carve_build(tmp_path, "--ray", "local")) == 0
        shutil.rmtree(logs)
        assert not select.select([proxy], [], [], 0)[0]
    assert visible(tmp_path) == carve


@pytest.mark.parametrize("when", ["scratch-*", "0*.json"])
def test_ctrl_c_is_quiet(tmp_path, when):
    process = carve_build(tmp_path, "--workers", "2")
    wait_for(tmp_path / ".shards" / when, 1, process)
    time.sleep(0.1)
    os.killpg(process.pid, signal.SIGINT)
    assert ended(process) == 130


def test_a_lost_file_is_made_again(tmp_path):
    run_job(Squares(), tmp_path, HERE)
    (tmp_path / "parts" / "2.txt").write_text("")
    assert run_job(Squares(fails_at=1), tmp_path, HERE)["total"] == 55
    assert (tmp_path / "parts" / "2.txt").read_text() == "4"


def test_other_settings_are_refused(tmp_path):
    run_job(Squares(), tmp_path, HERE)
    before = visible(tmp_path)
    with pytest.raises(InputError, match=r"other settings: power \(2, not 3\)"):
        run_job(Squares(3), tmp_path, HERE)
    assert visible(tmp_path) == before


def test_someone_else_s_folder_is_left_alone(tmp_path):
    (tmp_path / "total.txt").write_text("mine")
    for out in (tmp_path, tmp_path / "total.txt"):
        with pytest.raises(InputError, match=r"not empty|cannot write"):
            run_job(Squares(), out, HERE)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]


def test_two_runs_cannot_share_a_folder(tmp_path):
    run_job(Squares(), tmp_path, HERE)
    with FileLock(tmp_path / ".shards" / "lock"), pytest.raises(InputError, match="another run"):
        run_job(Squares(), tmp_path, HERE)
