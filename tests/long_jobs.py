"""A small instance of every long job, and what each leaves behind."""

import json
from functools import partial

import numpy as np
from scenes import PLAIN, as_video
from stand_ins import PURPOSES

import butfor
from butfor.files.video import write_video

JOBS = ["carve", "cake", "epic-ar", "features", "why", "train"]


def job_of(name, folder, server=None):
    """A function of the output folder, whose inputs are made in `folder`."""
    chance = np.random.default_rng(0)
    if name == "carve":
        return partial(butfor.build_carve, videos=130, labels="paper", video=False)
    if name == "cake":
        (folder / "captions.txt").write_text("\n".join(PURPOSES))
        options = {"model": "m", "server": server, "replies": 1}
        return partial(butfor.build_cake, folder / "captions.txt", **options)
    if name == "epic-ar":
        rows = [
            "narration_id,video_id,start_timestamp,stop_timestamp,verb,verb_class,noun,noun_class"
        ]
        for video in range(12):
            for at, noun in enumerate(chance.integers(4, size=40)):
                when = f"00:00:{at:02}.00,00:00:{at:02}.40"
                rows.append(f"P{video}_{at},P{video},{when},do{at % 3},{at % 3},it{noun},{noun}")
        (folder / "EPIC_100_train.csv").write_text("\n".join(rows))
        return partial(butfor.build_epic_ar, folder / "EPIC_100_train.csv")
    if name == "train":
        carve = butfor.build_carve(
            folder / "carve", videos=15, labels="paper", video=False, workers=1
        )
        return partial(butfor.train, "cern", carve.folder, epochs=8, patience=8, width=8, batch=16)
    (videos := folder / "videos").mkdir()
    (videos / "broken.mp4").write_text("no video")
    if name == "why":
        for scene in list(PLAIN)[:3]:
            as_video(PLAIN[scene], folder).rename(videos / f"{scene}.mp4")
        return partial(butfor.why_folder, videos)
    from transformers import ResNetConfig, ResNetModel

    ResNetModel(ResNetConfig(hidden_sizes=[8], depths=[1])).save_pretrained(folder / "net")
    for number in range(20):
        write_video(
            videos / f"{number}.mp4", chance.integers(255, size=(9, 32, 32, 3), dtype="u1"), 9
        )
    return partial(butfor.build_features, videos, appearance=folder / "net", pixels=32)


def visible(folder):
    """Each file that is not hidden. A training's log says how long it took, which is left out."""

    def untimed(text):
        return json.loads(text, object_hook=lambda entry: entry | {"seconds": 0})

    found = {}
    for path in filter(lambda path: path.is_file(), folder.rglob("*")):
        name = path.relative_to(folder)
        if not any(part.startswith(".") for part in name.parts):
            found[str(name)] = content = path.read_bytes()
            if path.name in ("metrics.jsonl", "model.json"):
                lines = content.splitlines() if path.suffix == ".jsonl" else [content]
                found[str(name)] = list(map(untimed, lines))
    return found
