import os
import signal
import subprocess
import sys
import time
from dataclasses import dataclass

import pytest
from filelock import FileLock

from butfor import InputError
from butfor.jobs.shards import Counts, run_job


@dataclass
class Squares:
    power: int = 2
    fails_at: int | None = None
    sizes = (2, 2, 2, 1)

    @property
    def settings(self):
        return {"power": self.power}

    def run(self, shard, folder):
        (folder / "parts").mkdir()
        (folder / "parts" / f"{shard}.txt").write_text(str(shard**self.power))
        if shard == self.fails_at:
            raise OSError(28, "full")
        return Counts(total=shard**self.power)

    def finish(self, counts, folder):
        (folder / "total.txt").write_text(str(counts["total"]))


def visible(folder):
    return {str(p.relative_to(folder)): p.read_bytes() for p in folder.glob("[!.]*/**/*.*")}


@pytest.mark.parametrize("workers", [1, 2])
def test_a_failed_shard_leaves_nothing_and_the_rest_is_kept(tmp_path, workers):
    with pytest.raises(InputError, match="no space left"):
        run_job(Squares(fails_at=3), tmp_path, workers)
    done = [int(path.stem) for path in tmp_path.glob("parts/*")]
    assert 3 not in done and not (tmp_path / "total.txt").exists()
    assert run_job(Squares(fails_at=done[0] if done else None), tmp_path, workers) == {"total": 14}
    assert (tmp_path / "total.txt").read_text() == "14"


def test_a_lost_file_is_made_again(tmp_path):
    run_job(Squares(), tmp_path, 1)
    (tmp_path / "parts" / "2.txt").write_text("")
    assert run_job(Squares(fails_at=1), tmp_path, 1) == {"total": 14}
    assert (tmp_path / "parts" / "2.txt").read_text() == "4"


def test_other_settings_are_refused(tmp_path):
    run_job(Squares(), tmp_path, 1)
    before = visible(tmp_path)
    with pytest.raises(InputError, match=r"other settings: power \(2, not 3\)"):
        run_job(Squares(3), tmp_path, 1)
    assert visible(tmp_path) == before


def test_someone_else_s_folder_is_left_alone(tmp_path):
    (tmp_path / "total.txt").write_text("mine")
    for out in (tmp_path, tmp_path / "total.txt"):
        with pytest.raises(InputError, match=r"not empty|cannot write"):
            run_job(Squares(), out, 1)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]


def test_two_runs_cannot_share_a_folder(tmp_path):
    run_job(Squares(), tmp_path, 1)
    with FileLock(tmp_path / ".shards" / "lock"), pytest.raises(InputError, match="another run"):
        run_job(Squares(), tmp_path, 1)


@pytest.mark.parametrize("stop", [signal.SIGKILL, signal.SIGINT])
def test_a_stopped_build_resumes_to_the_same_result(tmp_path, stop):
    def start(name):
        options = "build carve --videos 300 --labels paper --no-video --workers 2 --out"
        command = [sys.executable, "-m", "butfor", *options.split(), tmp_path / name]
        return subprocess.Popen(
            command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True
        )

    def finish(process):
        return process.communicate(timeout=120)[1], process.returncode

    assert finish(start("whole"))[1] == 0
    process = start("stopped")
    while process.poll() is None and not list(tmp_path.glob("stopped/.shards/0*.json")):
        time.sleep(0.01)
    os.kill(process.pid, stop)
    said, status = finish(process)  # returns only once the workers, which share the pipe, are gone
    assert status in (-signal.SIGKILL, 130) and "Traceback" not in said
    assert not (tmp_path / "stopped" / "dataset.json").exists()
    assert finish(start("stopped"))[1] == 0
    assert visible(tmp_path / "stopped") == visible(tmp_path / "whole")
