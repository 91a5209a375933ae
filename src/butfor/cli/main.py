"""The ``butfor`` command. It uses argparse, since larger frameworks load too slowly for
``--help``."""

from __future__ import annotations

import argparse
import atexit
import gc
import io
import json
import os
import sys
from typing import NoReturn

import butfor
from butfor.cli import ask, build, demo, evaluate, events, reproduce, train, what_if, why
from butfor.cli.options import add_json
from butfor.core.errors import InputError

COMMANDS = {
    "demo": demo,
    "events": events,
    "why": why,
    "what-if": what_if,
    "ask": ask,
    "build": build,
    "train": train,
    "evaluate": evaluate,
    "reproduce": reproduce,
}


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        if self.prog.endswith("what-if") and message.endswith("required: INPUT"):
            message += "; it goes before --without"
        raise InputError(f"{message} (see `{self.prog} --help`)")


def _refuse(
    stray: list[str], options: argparse.Namespace, parser: argparse.ArgumentParser
) -> NoReturn:
    in_words = "target" in options and not stray[0].startswith("-")
    hint = '; give a target in quotes, as in --target "red hits blue"' * in_words
    own: argparse.ArgumentParser = vars(options).get("parser", parser)
    own.error(f"unrecognized arguments: {' '.join(stray)}{hint}")


def main(arguments: list[str] | None = None) -> int:
    parser = _Parser(
        prog="butfor",
        description=(
            "Why did this happen in this video? Takes each possible cause away, and replays what "
            "follows."
        ),
    )
    parser.add_argument("--version", action="version", version=f"butfor {butfor.__version__}")
    commands = parser.add_subparsers(metavar="COMMAND")
    for name, module in COMMANDS.items():
        command = commands.add_parser(name, help=module.SUMMARY, description=module.SUMMARY)
        module.add_arguments(command)
        add_json(command)
        command.set_defaults(run=module.run, parser=command)
    # Every matrix here is tiny, and idle BLAS threads would take a core from the decoder.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Loading PyTorch makes a million objects, which the collector would visit again and again.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    options = None
    try:
        options, stray = parser.parse_known_args(arguments)
        if stray:
            _refuse(stray, options, parser)
        if "run" not in options:
            parser.print_help()
            return 0
        answer = options.run(options)
        print(json.dumps(answer.to_dict(), indent=2) if options.json else answer, flush=True)
    except InputError as error:
        print("butfor:", *str(error).split(), file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        if os.path.isdir(getattr(options, "out", None) or ""):  # noqa: PTH112 (pathlib loads slowly)
            print("butfor: stopped; repeat the command to resume", file=sys.stderr)
        return 130
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    for note in answer.notes:
        print(f"note: {note}", file=sys.stderr)
    return 0
