"""``butfor build``"""

from __future__ import annotations

from argparse import SUPPRESS, ArgumentParser, Namespace

import butfor
from butfor.cli.options import (
    add_backbone,
    add_device,
    add_folder,
    add_json,
    add_server,
    add_visual,
    add_workers,
    given,
)

SUMMARY = "build a dataset, or resume building it"
LARGE = "one, or on a cluster one for 4 cores or a GPU"


def add_arguments(parser: ArgumentParser) -> None:
    datasets = parser.add_subparsers(dest="dataset", metavar="DATASET", required=True)
    for name, summary, add_own in (
        ("carve", "videos of 2-D physics, with each event's trigger", _add_carve),
        ("cake", "causal questions, which a language model makes of captions", _add_cake),
        ("epic-ar", "kitchen actions, each with its trigger by an anticipation model", _add_epic),
        ("features", "appearance and motion features of a folder of videos", _add_features),
    ):
        dataset = datasets.add_parser(name, help=summary, description=summary)
        add_folder(dataset)
        add_own(dataset)
        add_json(dataset, SUPPRESS)
        dataset.set_defaults(parser=dataset)


def _add_cake(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("captions", metavar="CAPTIONS", help="a .json, .jsonl, .csv, .tsv, .srt, .vtt or .txt file")
    add(
        "--model",
        metavar="NAME|DIR",
        help=(
            "a hub model, a folder, a student, or the server's model (default: "
            "SmolLM2-1.7B-Instruct, on this machine)"
        ),
    )
    add_server(parser)
    add(
        "--kinds",
        metavar="KIND",
        nargs="+",
        action="extend",
        help=(
            "intention (the default), reason, result, counterfactual, objects; or the controls "
            "who and what"
        ),
    )
    add("--examples", metavar="FILE", help="your own, as a table of caption and intention")
    for name, meaning in (
        ("skip", "leave out this many captions at the start"),
        ("limit", "take at most this many captions"),
        ("shots", "examples in a prompt (default: 5)"),
        ("replies", "to each caption (default: 3, or a student's best one)"),
        ("top-k", "default: 5"),
        ("max-tokens", "of a reply (default: 20)"),
        ("seed", "default: 0"),
        ("concurrency", "requests to a server at once (default: 8)"),
    ):
        add(f"--{name}", metavar="N", type=int, help=meaning)
    add("--temperature", metavar="X", type=float, help="default: 0.7")
    add("--no-filters", dest="filters", action="store_false", help="keep flawed questions too")
    add(
        "--min-probability",
        metavar="X",
        type=float,
        help="of a reply that is kept (default: 0, or 0.05 for a student)",
    )
    add("--cluster-by", metavar="NAME", help="the encoder that pools the distractors")
    add(
        "--videos",
        metavar="DIR",
        help="the captions' videos, to drop what does not fit the picture",
    )
    add("--matcher", metavar="NAME", help="the image-text model for that (default: SigLIP)")
    add(
        "--describer",
        metavar="NAME",
        help="a vision-language model, to tell the prompt what is in view",
    )
    add_workers(parser, LARGE)
    add_device(parser)


def _add_carve(parser: ArgumentParser) -> None:
    add = parser.add_argument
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
    add_workers(parser)


def _add_epic(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("annotations", metavar="ANNOTATIONS", help="EPIC-KITCHENS' CSV file, or its folder")
    add(
        "--oracle",
        metavar="DIR|FILE.py:FUNCTION",
        action="append",
        help="from `butfor train oracle`, or your own; repeatable (default: train two, on halves)",
    )
    add("--preset", choices=["default", "paper"], help="paper keeps 1,000 and 259 pairs")
    add("--seed", metavar="N", type=int, help="decides the splits (default: 0)")
    add_visual(parser)
    add_backbone(parser)
    add_workers(parser, LARGE)
    add_device(parser)


def _add_features(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("videos", metavar="VIDEOS", help="a folder; each file's name is its video's id")
    add("--appearance", metavar="NAME|DIR", help="an image model (default: microsoft/resnet-50)")
    add("--motion", metavar="NAME|DIR", help="a video or image model (default: the same)")
    add("--pixels", metavar="N", type=int, help="the side of their frames (default: their own)")
    add_workers(parser)
    add_device(parser)


def run(options: Namespace) -> butfor.Carve | butfor.Cake | butfor.Features | butfor.EpicAr:
    if options.dataset == "epic-ar":
        return butfor.build_epic_ar(**given(options), progress=True)
    if options.dataset == "features":
        return butfor.build_features(**given(options), progress=True)
    if options.dataset == "cake":
        return butfor.build_cake(**given(options), progress=True)
    return butfor.build_carve(
        options.out,
        videos=options.videos,
        seed=options.seed,
        labels=options.labels,
        layouts=options.layouts or (),
        video=not options.no_video,
        full_rerun=options.full_rerun,
        workers=options.workers,
        ray=options.ray,
        progress=True,
    )
