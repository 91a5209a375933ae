"""``butfor build``"""

from __future__ import annotations

from argparse import ArgumentParser, Namespace

import butfor

SUMMARY = "build a dataset, or resume building it"


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("dataset", choices=["carve"], help="videos of 2-D physics, with each event's trigger")
    add("--out", metavar="DIR", required=True, help="a new folder, or one to resume")
    add("--videos", metavar="N", type=int, default=10_000, help="how many (default: 10000)")
    add("--seed", metavar="N", type=int, default=0, help="decides every table (default: 0)")
    add("--labels", choices=["paper", "robust", "both"], default="both", help="default: both")
    add(
        "--layouts",
        metavar="LAYOUT",
        nargs="+",
        action="extend",
        help="built-in names, TOML files of your own, or all (the default)",
    )
    add("--no-video", action="store_true", help="write the tables alone")
    add(
        "--full-rerun",
        action="store_true",
        help="paper labels by running each scene again, drift included",
    )
    add("--workers", metavar="N", type=int, help="processes (default: one a core)")


def run(options: Namespace) -> butfor.Carve:
    return butfor.build_carve(
        options.out,
        videos=options.videos,
        seed=options.seed,
        labels=options.labels,
        layouts=options.layouts or (),
        video=not options.no_video,
        full_rerun=options.full_rerun,
        workers=options.workers,
        progress=True,
    )
