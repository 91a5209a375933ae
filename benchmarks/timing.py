"""Timing commands as whole processes, and calls within this one."""

import os
import statistics
import subprocess
import sys
import time
from contextlib import chdir, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch

RUNS = 5
BUTFOR = str(Path(sys.executable).with_name("butfor"))
# A child inherits its parent's peak memory, so a small process in between starts and measures it.
MEASURE = """import os, sys, time
start = time.perf_counter()
quiet = [(os.POSIX_SPAWN_OPEN, 1, os.devnull, os.O_WRONLY, 0)]
_, status, usage = os.wait4(os.posix_spawn(sys.argv[1], sys.argv[1:], os.environ,
file_actions=quiet), 0)
print(status, time.perf_counter() - start, usage.ru_maxrss / 1024)"""


@contextmanager
def afresh():
    """An empty cache, and an empty working folder for what is written to relative paths."""
    with (
        TemporaryDirectory() as folder,
        chdir(folder),
        patch.dict(os.environ, BUTFOR_CACHE=f"{folder}/cache"),
    ):
        yield


def whole(*command):
    """A command's seconds, and the peak megabytes of its largest process."""
    words = [sys.executable, "-S", "-c", MEASURE, *map(str, command)]
    done = subprocess.run(words, capture_output=True, text=True, check=True)
    status, seconds, peak = map(float, done.stdout.split())
    if status:
        raise ChildProcessError(done.stderr.strip().rpartition("\n")[2] or f"status {status:.0f}")
    return seconds, peak


def timed(work, runs=RUNS):
    """The median seconds, and the last result."""
    seconds = []
    for _ in range(runs):
        start = time.perf_counter()
        result = work()
        seconds.append(time.perf_counter() - start)
    return statistics.median(seconds), result
