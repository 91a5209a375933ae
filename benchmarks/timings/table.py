"""Measuring cases into one Markdown table, and the worst gaps in it."""

import os
import statistics
import time
from itertools import pairwise
from typing import NamedTuple

from timing import RUNS

from timings.cases import Case, Figures, missing

HEADERS = ("feature", "input", "command", "ratio", "API", "ratio", "peak memory", "baseline")
QUICK = 2.0  # seconds, after which a row gets no further run
WORST = 8  # gaps that are listed, for the command and for the API
SLIGHT = 0.1  # seconds, under which a difference is no gap
NOISE = 1.2  # times, by which growth may pass the input's
SWELLING = 1.5  # times the peak memory; a fixed part hides growth, so this much is listed
WAYS = {"command": "command", "api": "API"}


class Row(NamedTuple):
    case: Case
    size: object
    ours: Figures
    baseline: Figures
    doubt: str | None

    @property
    def input(self):
        return self.case.input.format(self.size) + (f" ({self.doubt})" if self.doubt else "")

    def cells(self):
        cells = [self.case.name, self.input]
        for ours, theirs in zip(self.ours[:2], self.baseline[:2], strict=True):
            cells += [f"{short(ours)} s", short(ours / theirs)] if ours else ["", ""]
        return [*cells, f"{self.ours.peak:,.0f} MB", self.case.against]


def short(value):
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"


def line(*cells):
    padded = [cell.replace("|", "/") for cell in cells] + [""] * (len(HEADERS) - len(cells))
    print("|", " | ".join(padded), "|", flush=True)


def rows_of(case, runs):
    case.ours(case.sizes[0]).warm()  # loads the libraries, and fetches any model
    for size in case.sizes:
        both, taken = (case.ours(size), case.baseline(size)), []
        began = time.perf_counter()
        while len(taken) < (runs or RUNS) and (runs or time.perf_counter() - began < QUICK):
            taken.append([work.measure() for work in both])
        yield Row(case, size, *map(middle, zip(*taken, strict=True)), both[0].doubt)


def middle(runs):
    return Figures(*(each[0] and statistics.median(each) for each in zip(*runs, strict=True)))


def show(cases, runs=None):
    """Prints each row as it is measured. Returns the exit status: 1 if a case failed."""
    began, rows, failed = time.perf_counter(), [], []
    print(
        f"{os.cpu_count()} cores. A ratio is butfor's time over the baseline's: of whole processes "
        "for the command, and of the work alone, once libraries are loaded, for the API. Memory is "
        "that of the command's largest process.\n"
    )
    line(*HEADERS)
    print("|---" * len(HEADERS) + "|")
    for case in cases:
        if reason := missing(case.needs):
            line(case.name, f"skipped: {reason}")
            continue
        try:
            for row in rows_of(case, runs):
                line(*row.cells())
                rows.append(row)
        except Exception as error:  # the other cases are still worth their minutes
            line(case.name, f"failed: {type(error).__name__}: {' '.join(str(error).split())}")
            failed.append(case.name)
    for title, found in (
        ("Furthest from the aim, by the command", gaps(rows, "command")),
        ("Furthest from the aim, by the API", gaps(rows, "api")),
        ("Growing faster than the input, or swelling in memory", list(growth(rows))),
    ):
        print(f"\n{title}:\n", *(f"- {each}" for each in found or ["none"]), sep="\n")
    failures = f" Failed: {', '.join(failed)}." if failed else ""
    print(f"\nThis took {(time.perf_counter() - began) / 60:.1f} minutes.{failures}")
    return int(bool(failed))


def gaps(rows, way):
    """Each feature's worst row, by seconds: a ratio to a bare read says little of the wait."""
    found = []
    for row in rows:
        ours, theirs, aim = getattr(row.ours, way), getattr(row.baseline, way), row.case.aim
        if ours and (over := ours - aim * theirs) > SLIGHT:
            words = f"{short(ours / theirs)} times its baseline, where the aim is {aim:g}"
            text = f"{row.case.name}, {row.input}: {words}; {short(over)} s over"
            found.append((over, row.case.name, text))
    worst = {}
    for _, name, text in sorted(found, reverse=True):
        worst.setdefault(name, text)
    return list(worst.values())[:WORST]


def growth(rows):
    for small, large in pairwise(rows):
        if small.case is not large.case:
            continue
        times = large.size / small.size
        start = f"{large.case.name}: {times:g} times the input takes"
        for way, name in WAYS.items():
            before, after = getattr(small.ours, way), getattr(large.ours, way)
            if after > NOISE * times * before + SLIGHT:
                yield f"{start} {short(after / before)} times as long by the {name}"
        if large.ours.peak > SWELLING * small.ours.peak:
            yield f"{start} {short(large.ours.peak / small.ours.peak)} times the peak memory"
