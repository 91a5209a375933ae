"""The benchmark command runs, and leaves out no subcommand. Nothing here depends on a time."""

import subprocess
import sys

import speed
from timings import CASES, table
from timings.cases import Figures

from butfor.cli.main import COMMANDS


def test_the_cheapest_feature_is_timed():
    command = [sys.executable, speed.__file__, "start-up", "--runs", "1"]
    printed = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    headers, _, row = (line.split("|") for line in printed.splitlines() if line.startswith("|"))
    assert len(row) == len(headers)
    assert row[1].strip() == "start-up" and float(row[4]) > 0


def test_every_subcommand_has_a_case():
    built = [f"build-{dataset}" for dataset in ("carve", "cake", "epic-ar", "features")]
    names = [case.name for case in CASES]
    assert len(set(names)) == len(names)
    for command in (*COMMANDS, *built):
        assert any(f"{name}-".startswith(f"{command}-") for name in names), command


def test_a_missing_peer_skips_its_case(capsys):
    assert table.show([CASES[0]._replace(needs=("no_such_peer",))]) == 0
    assert "skipped: needs no_such_peer" in capsys.readouterr().out


def test_gaps_and_growth_are_listed():
    case, baseline = CASES[0]._replace(input="{} things", aim=2), Figures(1, 1, 10)
    small = table.Row(case, 1, Figures(3, 1, 100), baseline, None)
    large = table.Row(case, 10, Figures(9, 50, 100), baseline, None)
    assert table.gaps([small], "api") == []
    (gap,) = table.gaps([small, large], "command")
    assert "10 things: 9 times its baseline" in gap
    (growing,) = table.growth([small, large])
    assert "50 times as long by the API" in growing
