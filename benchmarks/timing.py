"""Timing commands as whole processes, and calls within this one."""

import statistics
import subprocess
import sys
import time
from pathlib import Path

import numpy as np

RUNS = 5
BUTFOR = str(Path(sys.executable).with_name("butfor"))
DECODE = (
    "import av, sys\nfor f in av.open(sys.argv[1]).decode(video=0): f.to_ndarray(format='rgb24')"
)
# A child inherits its parent's peak memory, so a small process in between starts and measures it.
MEASURE = """import os, sys, time
start = time.perf_counter()
quiet = [(os.POSIX_SPAWN_OPEN, stream, os.devnull, os.O_WRONLY, 0) for stream in (1, 2)]
_, status, usage = os.wait4(os.posix_spawn(sys.argv[1], sys.argv[1:], os.environ,
file_actions=quiet), 0)
print(status, time.perf_counter() - start, usage.ru_maxrss / 1024)"""


def in_turn(*commands, runs=RUNS, warm=1):
    """Each command's median seconds and peak megabytes, after `warm` runs that do not count."""
    measured = []
    for command in commands * (runs + warm):
        report = subprocess.check_output([sys.executable, "-c", MEASURE, *map(str, command)])
        status, *figures = map(float, report.split())
        if status:
            raise SystemExit(f"failed: {command}")
        measured.append(figures)
    return np.median(np.reshape(measured, (-1, len(commands), 2))[warm:], axis=0)


def timed(work, runs=RUNS):
    seconds = []
    for _ in range(runs):
        start = time.perf_counter()
        result = work()
        seconds.append(time.perf_counter() - start)
    return statistics.median(seconds), result
