"""The examples in the README and the manual run, and print what they are said to."""

import re
import shlex
from pathlib import Path

import pytest
from test_cake import PURPOSES

from butfor.cli.main import main

ROOT = Path(__file__).parents[1]


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / page).read_text(), re.DOTALL)


def run_commands(page):
    lines = [line for block in blocks(page, "sh") for line in block.splitlines()]
    commands = [shlex.split(line, comments=True)[1:] for line in lines if line.startswith("butfor")]
    assert commands
    assert [main(command) for command in commands] == [0] * len(commands)


@pytest.fixture(autouse=True)
def elsewhere(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_readme(capsys):
    run_commands("README.md")
    shown = blocks("README.md", "console")[0].split("\n", 1)[1]
    assert re.sub(r"\d", "0", shown) in re.sub(r"\d", "0", capsys.readouterr().out)
    for code in blocks("README.md", "python") + blocks("docs/api.md", "python"):
        exec(code, {})
    assert "('blue ball',) 0.9" in capsys.readouterr().out


def test_report_examples():
    run_commands("docs/report.md")
    assert all(Path(name).stat().st_size for name in ("why.html", "events.html", "replay.gif"))


def test_filming_examples(capsys):
    run_commands("docs/filming.md")
    assert re.search(r"m/s\n.*The blue ball caused it", capsys.readouterr().out, re.DOTALL)


def test_scene_example(capsys):
    Path("scene.json").write_text(blocks("docs/scenes.md", "json")[0])
    run_commands("docs/scenes.md")
    assert "The blue ball caused it" in capsys.readouterr().out


def test_links_lead_somewhere():
    for page in [ROOT / "README.md", *ROOT.glob("docs/*.md")]:
        for link in re.findall(r"\]\((?!http)([^)#]+)", page.read_text()):
            assert (page.parent / link).exists(), (page, link)


def test_carve_examples():
    Path("mine.toml").write_text(blocks("docs/carve.md", "toml")[0])
    run_commands("docs/carve.md")
    exec(blocks("docs/carve.md", "python")[0], {})
    assert Path("without.mp4").exists()


def test_ranker_examples(capsys):
    run_commands("docs/rankers.md")
    exec(blocks("docs/rankers.md", "python")[0], {"__name__": "__main__"})
    assert "This is a guess by latest_shared" in capsys.readouterr().out


def test_log_examples(hub, capsys):
    hub("google/flan-t5-base"), hub("sentence-transformers/all-MiniLM-L6-v2")
    Path("kitchen.csv").write_text(blocks("docs/logs.md", "csv")[0])
    run_commands("docs/logs.md")
    assert re.search(r"causes:\n.*She puts the kettle", capsys.readouterr().out)


def test_language_examples(hub, capsys):
    hub("HuggingFaceTB/SmolLM2-135M-Instruct"), hub("sentence-transformers/all-MiniLM-L6-v2")
    Path("captions.txt").write_text("\n".join(PURPOSES))
    run_commands("docs/cake.md")
    for code in blocks("docs/cake.md", "python") + blocks("docs/language.md", "python"):
        exec(code, {})
    assert re.search(
        r"^why .*\? to .*\(1, 384\)", capsys.readouterr().out, re.DOTALL | re.MULTILINE
    )
