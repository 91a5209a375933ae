"""Every example in the README and the manual runs, and every name and link in them is real.

A page runs from top to bottom in a folder of its own. A block that is marked with a file's name, as
in ```json scene.json, is saved there. What else a page reads is supplied by `stand_ins`.
"""

import argparse
import re
import shlex
import tomllib
from contextlib import suppress
from pathlib import Path

import pytest
import stand_ins
from fake_server import serving
from markdown_it import MarkdownIt

import butfor
from butfor.cli import main as cli
from butfor.datasets.epic.build import PRESETS

ROOT = Path(__file__).parents[1]
PAGES = ["README.md", *sorted(f"docs/{page.name}" for page in ROOT.glob("docs/*.md"))]
PRINTS = {  # besides ending well
    "README.md": r"\('blue ball',\) 0\.9",
    "docs/why.md": "The blue ball caused it",
    "docs/filming.md": r"m/s\n.*The blue ball caused it",
    "docs/scenes.md": "The blue ball caused it",
    "docs/rankers.md": "This is a guess by latest_shared",
    "docs/logs.md": r"causes:\n.*She puts the kettle",
    "docs/cake.md": r"\nwhy [^\n]*\? to ",
    "docs/language.md": r"\(1, 384\)",
}
PLACEHOLDER = r"(?<!\S)(?:[A-Z]+(?:\.\w+|\.\.\.)?|\.\.\.)(?!\S)"  # DIR, FILE.html, OBJ...


def tokens(page):
    for token in MarkdownIt("commonmark").enable("table").parse((ROOT / page).read_text("utf-8")):
        yield from (token, *(token.children or ()))


def blocks(page, language):
    fences = (token for token in tokens(page) if token.type == "fence")
    return [each.content for each in fences if each.info.split()[:1] == [language]]


def commands_in(token):
    """A shell block's lines, and elsewhere whatever starts as one of this project's commands."""
    if token.type not in ("fence", "code_block", "code_inline"):
        return
    for line in re.sub(r"\s*\\\n\s*", " ", token.content).splitlines():
        command = re.sub(r"^\s*(?:\$ )?(?:[A-Z_]+=\S+ )*|\s+# .*", "", line)
        is_ours = re.match(r"(?:butfor|make|pip|python) ", command)
        is_typed = token.info in ("sh", "bash") or (token.info == "console" and line[:2] == "$ ")
        if command and not command.startswith("#") and (is_ours or is_typed):
            yield command


def commands_of(page):
    return [(token, command) for token in tokens(page) for command in commands_in(token)]


def parsers_under(parser):
    yield parser
    for action in parser._actions:
        if isinstance(action, argparse._SubParsersAction):
            for each in action.choices.values():
                yield from parsers_under(each)


def real_parser():
    """The one that `main` builds."""
    built = []
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(cli._Parser, "print_help", lambda parser: built.append(parser))
        cli.main([])
    return built[0]


def is_whole(command):
    """Prose also has patterns, as in `butfor why INPUT`, and names, as in `butfor train`."""
    if re.search(rf"{PLACEHOLDER}|\[|--help|--version", command):
        return False
    try:
        real_parser().parse_args(shlex.split(command)[1:])
    except butfor.InputError:
        return False
    return True


def check_parses(command):
    """As a pattern or a name, which may leave out what is needed and an option's value."""
    parser = real_parser()
    for each in parsers_under(parser):
        each.allow_abbrev = False
        for action in each._actions:
            action.required = False
    words = shlex.split(re.sub(PLACEHOLDER, "1", re.sub(r"\](?:\.\.\.)?|\[", "", command)))
    try:
        parser.parse_args(words[1:])
    except SystemExit as ending:  # after --help
        assert not ending.code
    except butfor.InputError as error:
        assert f"{words[-1]}: expected" in str(error), command


@pytest.fixture(scope="module")
def store(tmp_path_factory):
    return tmp_path_factory.mktemp("stand-ins")


@pytest.fixture(scope="module")
def models(hub):
    """The folder of each small model that can be had."""
    from huggingface_hub import try_to_load_from_cache

    found = {}
    for small in set(stand_ins.MODELS.values()):
        with suppress(pytest.skip.Exception):
            found[small] = Path(try_to_load_from_cache(hub(small), "config.json")).parent
    return found


class Reader:
    """Someone who types what a page says."""

    def __init__(self, store, server, capsys):
        self.store, self.server, self.capsys, self.printed = store, server, capsys, ""

    def prepared(self, text):
        for pattern, replacement in stand_ins.SMALLER.items():
            text = re.sub(pattern, replacement, text)
        return re.sub(r"https?://[^\s\"']+", self.server.url, text)

    def output(self):
        out, err = self.capsys.readouterr()
        self.printed += out
        return out, err

    def type(self, command):
        command = self.prepared(command)
        words = shlex.split(command)[1:]
        assert not any(word.startswith(("/", "~", "..")) for word in words), "leaves the folder"
        for name in cli_values(real_parser().parse_args(words)):
            stand_ins.supply(name.split("/")[0], self.store)
        status, (out, err) = cli.main(words), self.output()
        assert status == 0 and out.strip(), f"{command}\n{err}"
        for name in re.findall(r"--(?:out|report|tracks) (\S+)", command):
            assert Path(name).exists(), command
        return out

    def run(self, code):
        for name in re.findall(r"\(\s*\"([\w.-]+)\"", code):  # a call's first argument is its input
            stand_ins.supply(name, self.store)
        exec(self.prepared(code), {"__name__": "__main__"})
        self.output()


def cli_values(options):
    """The words that may name an input."""
    for name, value in vars(options).items():
        if name not in ("out", "dataset", "benchmark", "paper"):
            yield from (v for v in (value if type(value) is list else [value]) if type(v) is str)


@pytest.fixture
def reader(page, store, models, tmp_path, monkeypatch, capsys):
    lacking = set(stand_ins.MODELS.values()) - models.keys()
    if lacking and page != "README.md" and "[language]" in (ROOT / page).read_text("utf-8"):
        pytest.skip(f"{min(lacking)} cannot be fetched")
    monkeypatch.chdir(tmp_path)
    # A folder with a model's name comes before the hub, in worker processes too.
    for name, small in stand_ins.MODELS.items():
        if small in models:
            Path(name).parent.mkdir(exist_ok=True)
            Path(name).symlink_to(models[small])
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    monkeypatch.setenv("BUTFOR_CACHE", str(store / "cache"))
    monkeypatch.delenv("OPENAI_API_KEY", raising=False)
    monkeypatch.setitem(PRESETS, "paper", stand_ins.EPIC_PAPER)
    with serving(stand_ins.teacher) as server:
        yield Reader(store, server, capsys)


@pytest.mark.parametrize("page", PAGES)
def test_examples_run(page, reader):
    for token in tokens(page):
        language, name, *_ = [*token.info.split(), "", ""]
        if token.type == "fence" and name:
            Path(name).write_text(token.content, "utf-8")
        if token.type == "fence" and language in ("python", "py"):
            reader.run(token.content)
        for command in commands_in(token):
            if command == "make demo" and language == "console":
                (recipe,) = re.findall(r"butfor demo.*", (ROOT / "Makefile").read_text())
                shown = token.content.split("\n", 1)[1]
                assert re.sub(r"\d", "0", shown) in re.sub(r"\d", "0", reader.type(recipe))
            elif command.startswith("butfor ") and (token.block or is_whole(command)):
                reader.type(command)
    assert re.search(PRINTS.get(page, ""), reader.printed, re.DOTALL)


@pytest.mark.parametrize("page", PAGES)
def test_every_command_is_real(page):
    extras = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    for _, command in commands_of(page):
        match shlex.split(command):
            case ["butfor", *_]:
                check_parses(command)
            case ["python", script, *_] if script.startswith("benchmarks/"):
                assert (ROOT / script).is_file(), command
            case ["make", target, *_]:
                assert f"\n{target}:" in (ROOT / "Makefile").read_text(), command
            case ["pip", "install", source]:  # never by name alone: the project is on no index
                given = re.fullmatch(r"\.(?:\[(.+)\])?|butfor(?:\[(.+)\])? @ git\+\S+", source)
                assert given, command
                named = set(filter(None, (given[1] or given[2] or "").split(",")))
                assert named <= extras["optional-dependencies"].keys(), command
            case ["ray", "start", *_] | ["export", _] | ["python", "-m", "build"]:
                pass  # the tests of clusters and of the package run these
            case _:
                pytest.fail(f"nothing tests {command!r}")


def code_of(page):
    return "\n".join(t.content for t in tokens(page) if t.type in ("fence", "code_inline"))


def test_the_manual_has_the_commands_options_and_no_others():
    actions = (action for each in parsers_under(real_parser()) for action in each._actions)
    real = {name for action in actions for name in action.option_strings if name[1] == "-"}
    # Other programs have options of their own.
    ours = re.sub(r"(?m)^.*(?:\.py|^ray|^make|^pip) .*", "", "\n".join(map(code_of, PAGES)))
    assert set(re.findall(r"(?<![\w-])--[a-z][a-z-]*", ours)) == real


def test_the_api_page_has_every_function_and_the_manual_no_others():
    def named(page):
        return set(re.findall(r"(?<![\w/.])butfor\.(\w+)", code_of(page)))

    assert {name for name in butfor.__all__ if name.islower()} <= named("docs/api.md")
    assert set().union(*map(named, PAGES)) <= set(butfor.__all__)


def links_of(page):
    every = (token.attrs.get("href") or token.attrs.get("src") for token in tokens(page))
    return [link for link in every if link and not re.match(r"https?:", link)]


def anchors_of(page):
    """As GitHub makes them."""
    listed, found = list(tokens(page)), []
    for at, token in enumerate(listed):
        if token.type == "heading_open":
            slug = re.sub(r"[^\w -]", "", listed[at + 1].content.lower()).replace(" ", "-")
            found.append(slug)
            yield f"{slug}-{found.count(slug) - 1}".removesuffix("-0")


@pytest.mark.parametrize("page", PAGES)
def test_links_lead_somewhere(page):
    for link in links_of(page):
        name, _, anchor = link.partition("#")
        target = (ROOT / page).parent / name if name else ROOT / page
        assert target.exists(), link
        assert not anchor or anchor in anchors_of(target), link


def test_the_readme_lists_every_page():
    assert {*PAGES[1:], *PRINTS} - {"README.md"} <= set(links_of("README.md"))
