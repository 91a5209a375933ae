"""Options that several commands share."""

from argparse import ArgumentParser, Namespace, _ActionsContainer
from typing import Any

TARGET = (
    "an event's id (7), a time (@4.2), or words ('black enters gate', 'green hits blue', "
    "'red moves', part of a logged event's text)"
)
RANKER = (
    "a checkpoint's folder, your own FILE.py:FUNCTION, or a rule: random, first-collision, "
    "first-meeting or contact-walk"
)

ANSWERER = (
    "a language model (default: flan-t5-large, on this machine), a checkpoint's folder, or a "
    "rule: chance, longest-option, question-only or captions-only"
)
FEATURES = "from `butfor build features`, or NExT-QA's HDF5 file"


def add_json(parser: ArgumentParser, default: object = False) -> None:
    parser.add_argument(
        "--json", action="store_true", default=default, help="print the answer as JSON"
    )


def add_input(parser: ArgumentParser) -> None:
    parser.add_argument(
        "source",
        metavar="INPUT",
        help=(
            "a video, a table of tracks (.csv, .tsv, .txt), a scene file (.json), or an event log "
            "(a table, .json, .srt, .vtt, .eaf)"
        ),
    )
    parser.add_argument(
        "--zone",
        dest="zones",
        action="append",
        metavar="NAME=X0,Y0,X1,Y1",
        help="a rectangle in pixels, origin top left, that objects can enter; repeatable",
    )
    parser.add_argument("--fps", type=float, help="frames a second, for a table that counts frames")
    add = parser.add_argument_group("footage").add_argument
    add("--start", metavar="T", help="use only what comes from this time on, as in 4.2 or 1:05")
    add("--end", metavar="T", help="and up to this one")
    add(
        "--corners",
        metavar="X,Y,X,Y,X,Y,X,Y",
        help="of a rectangle on a surface that is seen at a slant",
    )
    add(
        "--scale",
        metavar="S",
        help="for metres: pixels a metre (340), 34px=10cm, or X0,Y0,X1,Y1=10cm",
    )
    add("--capture-fps", metavar="N", type=float, help="the rate at which slow motion was filmed")


def add_report(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--report", metavar="FILE.html", help="write a page that shows the evidence"
    )


def add_log(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--video",
        metavar="ID|FILE",
        help=(
            "which one, in a log of several; a file is shown in the report. For corrected "
            "tracks, the video that they are of"
        ),
    )
    parser.add_argument(
        "--column",
        dest="columns",
        metavar="ROLE=HEADER",
        action="append",
        help="a log's own header for start, end, duration, text or video; repeatable",
    )


def add_view(parser: _ActionsContainer, first: str = "") -> None:
    """Which part of a dataset is used."""
    add = parser.add_argument
    add("--labels", choices=["paper", "robust"], help=f"default: {first}paper")
    add(
        "--by",
        choices=["video", "layout"],
        help=f"what the splits hold out (default: {first}video)",
    )
    add("--subset", type=str.lower, choices=["1k", "5k", "all"], help="the first videos only")


def add_server(parser: _ActionsContainer) -> None:
    parser.add_argument(
        "--server", metavar="URL", help="an OpenAI-compatible one; its key is in OPENAI_API_KEY"
    )


def add_answering(parser: _ActionsContainer) -> None:
    add = parser.add_argument
    add_server(parser)
    add("--captions", metavar="FILE", help="what is seen, in words: timed, or one a second")
    add(
        "--describer", metavar="NAME", help="the model that captions frames (default: SmolVLM-500M)"
    )
    add("--frames", metavar="N", type=int, help="the most to caption (default: 7 for 30 seconds)")
    add("--knowledge", metavar="NAME|DIR", help="a model or student whose guessed intentions count")


def add_training(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add_folder(parser)
    add("--preset", choices=["default", "paper"], help="the settings that the options below change")
    for name, kind, meaning in (
        ("epochs", int, "the most passes over the data"),
        ("seed", int, "decides the first weights and the order of the data"),
        ("width", int, "of the network"),
        ("batch", int, "targets or questions a step"),
        ("rate", float, "the first epoch's learning rate"),
        ("patience", int, "epochs without progress before it stops"),
        ("sample", int, "the most targets of a video in an epoch; 0 is all"),
        ("dropout", float, "the share of units dropped"),
        ("weight-decay", float, "AdamW's"),
    ):
        add(f"--{name}", metavar="N" if kind is int else "X", type=kind, help=meaning)
    add_backbone(parser)
    add(
        "--precision",
        choices=["auto", "full", "mixed"],
        help="default: mixed on a GPU, and for a student wherever it is faster",
    )
    add_device(parser)


def add_backbone(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "--backbone",
        metavar="NAME",
        help="describe events by pixels, with this hub model or folder",
    )
    add("--pixels", metavar="N", type=int, help="the side of the backbone's frames")


def add_visual(parser: _ActionsContainer) -> None:
    parser.add_argument(
        "--visual", metavar="FILE|DIR", help="an .npz of the segments' features, or the videos"
    )


def add_inputs(parser: _ActionsContainer) -> None:
    parser.add_argument(
        "--inputs",
        choices=["label", "visual", "both"],
        help="what describes an event (default: label)",
    )


def add_folder(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--out", metavar="DIR", required=True, help="a new folder, or one to resume"
    )


def add_workers(parser: _ActionsContainer, usual: str = "one a core") -> None:
    parser.add_argument("--workers", metavar="N", type=int, help=f"processes (default: {usual})")
    parser.add_argument(
        "--ray", metavar="ADDRESS", help="run on the Ray cluster at HOST:PORT; local starts one"
    )


def add_device(parser: ArgumentParser) -> None:
    parser.add_argument("--device", help="cpu, cuda or cuda:N (default: a GPU if there is one)")


def given(options: Namespace) -> dict[str, Any]:
    """The options that were typed, which have the names of the API's arguments."""
    return {
        k: v
        for k, v in vars(options).items()
        if v is not None and k not in ("run", "parser", "json", "dataset")
    }
