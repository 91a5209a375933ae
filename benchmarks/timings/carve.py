"""Building CARVE, and training and scoring rankers on it."""

import butfor
from butfor.datasets.carve import build
from butfor.datasets.carve.layouts import choose_layouts
from butfor.physics.scene_file import parse_scene
from timings import baselines
from timings.cases import LEARN, Bare, Case, InTurn, Use
from timings.inputs import kept

SEED = 7
ONLY = "cern-all"  # of the runs of `reproduce`
TABLES = {"seed": SEED, "labels": "paper", "video": False}
SIZES, INPUT = (100, 1000), "{:,} videos"


def job_of(count):
    return build.CarveBuild(count, SEED, choose_layouts(), ("paper",), False, False)


def scenes(count):
    job = job_of(count)
    return [parse_scene(job.scene_row(id)["scene"]) for id in range(count)]


def plain_scenes(count):
    return list(map(baselines.plain, scenes(count)))


@kept("carve.mp4")
def clip(path):
    (scene,) = scenes(1)
    build.film(scene, build.episode_of(scene).record, path)


@kept("carve-{}")
def dataset(folder, count):
    butfor.build_carve(folder, videos=count, **TABLES)


@kept("cern")
def cern(folder):
    butfor.train("cern", dataset(SIZES[0]), folder, epochs=1)


def training(count):
    return Use("train", "cern", data=dataset(count), out="out", epochs=1)


def scoring(count):
    return Use("evaluate", "carve", dataset(count), model=cern())


CASES = [
    Case(
        "build-carve",
        (2, 20),
        "{} videos, default settings",
        lambda count: Use("build carve", out="out", videos=count, seed=SEED),
        lambda n: Bare(baselines.stepping_and_encoding, plain_scenes(n), clip(), build.QUALITY),
        "bare pymunk's 1 + n runs, and encoding ready-made frames",
    ),
    Case(
        "build-carve-tables",
        (20, 200),
        "{} scenes, `paper` labels, one worker",
        lambda count: Use("build carve", out="out", videos=count, workers=1, **TABLES),
        lambda count: Bare(baselines.stepping, plain_scenes(count)),
        "bare pymunk's 1 + n runs",
    ),
    Case(
        "evaluate-carve",
        SIZES,
        f"{INPUT}, a rule",
        lambda count: Use("evaluate", "carve", dataset(count)),
        lambda n: Bare(baselines.reading_arrow, *(dataset(n) / t for t in ("events", "pairs"))),
        "reading the events and pairs with pyarrow",
    ),
    Case(
        "train-ranker",
        SIZES,
        f"{INPUT}, CERN, one epoch",
        training,
        lambda count: Bare(baselines.training_on_pyg, dataset(count)),
        "the same training, with PyTorch Geometric's edges and layers",
        needs=(*LEARN, "torch_geometric"),
    ),
    Case(
        "evaluate-ranker",
        SIZES,
        f"{INPUT}, CERN",
        scoring,
        lambda count: Bare(baselines.ranking, cern(), dataset(count)),
        "reading the cases, and the forward pass; for the API, that pass alone",
        needs=LEARN,
    ),
    Case(
        "reproduce",
        SIZES,
        f"{INPUT}, one of its runs, one epoch",
        lambda n: Use("reproduce", "carve", data=dataset(n), out="out", only=[ONLY], epochs=1),
        lambda count: InTurn(training(count), scoring(count)),
        "`train` and `evaluate`, in turn",
        needs=LEARN,
    ),
]
