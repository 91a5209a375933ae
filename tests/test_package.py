"""The source package and the wheel hold what they should, and work where they are installed."""

import json
import os
import re
import shutil
import subprocess
import sys
import tarfile
import zipfile
from pathlib import Path

import pytest

import butfor

ROOT = Path(__file__).parents[1]
STRAYS = ["demo.mp4", "carve/dataset.json", "src/butfor/__pycache__/x.pyc", "src/butfor/.DS_Store"]
ASKED = ["--zone", "goal=784,160,800,340", "--target", "red enters goal"]


def run(*words, cwd, status=0):
    # Git's variables would lead back to this checkout under a hook, as PYTHONPATH would anywhere.
    env = {k: v for k, v in os.environ.items() if not k.startswith(("GIT_", "PYTHONPATH"))}
    done = subprocess.run(words, cwd=cwd, env=env, capture_output=True, text=True)
    assert done.returncode == status, done.stdout + done.stderr
    return done.stderr if status else done.stdout


@pytest.fixture(scope="module")
def files():
    """Those that git tracks or would add, so that work which is not yet committed counts."""
    if not (ROOT / ".git").exists():
        pytest.skip("this is no git checkout")
    listed = run("git", "ls-files", "-z", "--cached", "--others", "--exclude-standard", cwd=ROOT)
    return {name for name in listed.split("\0") if (ROOT / name).is_file()}


@pytest.fixture(scope="module")
def clone(files, tmp_path_factory):
    folder = tmp_path_factory.mktemp("clone")
    for name in files:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(ROOT / name, folder / name)
    git = ["git", "-c", "user.name=test", "-c", "user.email=", "-c", "commit.gpgsign=false"]
    for words in (["init"], ["add", "--force", "."], ["commit", "--message", "Snapshot"]):
        run(*git, *words, cwd=folder)
    for name in STRAYS:
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).touch()
    return folder


# One test, since under xdist each would build and install anew.
def test_the_packages_are_whole_and_work_with_no_extra(files, clone, tmp_path):
    run(sys.executable, "-m", "build", "--outdir", tmp_path, cwd=clone)  # the wheel, of the sdist
    stem = f"butfor-{butfor.__version__}"
    wheel = tmp_path / f"{stem}-py3-none-any.whl"
    check_contents(files, tmp_path / f"{stem}.tar.gz", wheel)

    run(sys.executable, "-m", "venv", "--without-pip", "venv", cwd=tmp_path)
    programs = tmp_path / "venv" / "bin"
    pip = [sys.executable, "-m", "pip", "--python", programs / "python"]
    for name, source in (("wheel", wheel), ("git", f"git+{clone.as_uri()}")):
        (work := tmp_path / name).mkdir()
        run(*pip, "install", "--no-compile", source, cwd=work)
        check_installed(programs, work)
        run(*pip, "uninstall", "--yes", "butfor", cwd=work)
        assert not (programs / "butfor").exists()


def check_contents(files, sdist, wheel):
    code = {name for name in files if name.startswith("src/butfor/")}
    assert {Path(name).suffix for name in code} >= {".html", ".css", ".js", ".toml", ".json"}
    with tarfile.open(sdist) as archive:
        held = {each.name.split("/", 1)[1] for each in archive if each.isfile()}
    assert code | {"README.md", "LICENSE", "CHANGELOG.md"} <= held
    assert held - files == {"PKG-INFO"}
    with zipfile.ZipFile(wheel) as archive:
        about = {name for name in archive.namelist() if ".dist-info/" in name}
        assert {f"src/{name}" for name in set(archive.namelist()) - about} == code
    assert "LICENSE" in {Path(name).name for name in about}


def check_installed(programs, work):
    def command(*words, status=0):
        return run(programs / "butfor", *words, cwd=work, status=status)

    probe = "import importlib.util as u; print(u.find_spec('torch'), u.find_spec('butfor').origin)"
    torch, home = run(programs / "python", "-c", probe, cwd=work).split(maxsplit=1)
    assert (torch, Path(home).is_relative_to(programs.parent)) == ("None", True)
    assert command("--version") == f"butfor {butfor.__version__}\n"
    assert "The blue ball caused it" in command("demo", "--out", "demo.mp4")
    assert "The blue ball caused it" in command("why", "demo.mp4", *ASKED, "--report", "why.html")
    assert re.search(r"<style.*<script", (work / "why.html").read_text("utf-8"), re.DOTALL)

    (work / "log.csv").write_text("start,text\n0,She fills a kettle\n9,The kettle whistles\n")
    assert json.loads(command("why", "log.csv", "--json"))["method"] == "words"
    command("build", "carve", "--videos", "2", "--labels", "paper", "--no-video", "--out", "carve")
    for extra, words in (
        ("learn", ["train", "cern", "--data", "carve", "--out", "cern"]),
        ("language", ["ask", "demo.mp4", "why does the ball move?"]),
        ("ray", ["build", "carve", "--videos", "2", "--ray", "local", "--out", "spread"]),
    ):
        assert f"pip install '.[{extra}]'" in command(*words, status=2).splitlines()[-1]
