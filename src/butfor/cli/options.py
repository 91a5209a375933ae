"""Options that several commands share."""

from argparse import ArgumentParser

TARGET = (
    "an event's id (7), a time (@4.2), or words ('black enters gate', 'green hits blue', "
    "'red moves')"
)


def add_input(parser: ArgumentParser) -> None:
    parser.add_argument(
        "input",
        metavar="INPUT",
        help="a video, a table of tracks (.csv, .tsv, .txt) or a scene file (.json)",
    )
    parser.add_argument(
        "--zone",
        action="append",
        metavar="NAME=X0,Y0,X1,Y1",
        help="a rectangle in pixels, origin top left, that objects can enter; repeatable",
    )
    parser.add_argument("--fps", type=float, help="frames a second, for a table that counts frames")
