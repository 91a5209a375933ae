"""What takes the place of the large things that the manual's examples name."""

import csv
import json
import shutil
from itertools import cycle
from pathlib import Path

import numpy as np
from fake_server import completion, serving

import butfor
from butfor.datasets.quizzes.causal_vidqa import PARTS
from butfor.files.video import write_video

T5, CHAT = "google/flan-t5-small", "HuggingFaceTB/SmolLM2-135M-Instruct"
BERT, RESNET = "sentence-transformers/all-MiniLM-L6-v2", "microsoft/resnet-18"
MODELS = {  # a default, or a model that the manual names, and the one that runs
    "google/flan-t5-large": T5,
    "google/flan-t5-base": T5,
    "HuggingFaceTB/SmolLM2-1.7B-Instruct": CHAT,
    "HuggingFaceTB/SmolLM2-360M-Instruct": CHAT,
    CHAT: CHAT,
    "HuggingFaceTB/SmolVLM-500M-Instruct": "HuggingFaceTB/SmolVLM-256M-Instruct",
    "google-bert/bert-base-uncased": BERT,
    "distilbert/distilbert-base-uncased": BERT,
    BERT: BERT,
    "microsoft/resnet-50": RESNET,
    RESNET: RESNET,
}
SMALLER = {  # each pattern in a command or a Python block, and what replaces it
    r"(--videos |videos=)\d[\d_]+": r"\g<1>5",
    r"^butfor build carve(?!.*--videos).*": r"\g<0> --videos 5",
    r"(--limit|--skip) \d{3,}": r"\1 8",
    r"^butfor train (?!text).*": r"\g<0> --epochs 1",
    r"^butfor reproduce.*": r"\g<0> --epochs 1 --width 8 --sample 2 --pixels 16 --workers 1",
    r"^butfor build features.*": r"\g<0> --pixels 16",
    r"--visual \S+": r"\g<0> --pixels 16",
    r"^butfor evaluate epic-ar .*--model \S+/.*": r"\g<0> --limit 1",
    r"^butfor ask .*": r"\g<0> --frames 1",
    r"(--ray[ =]|ray=\")[^\s\"]+": r"\1local",
    r" /shared/": " shared-",
}
EPIC_PAPER = {"train": 6, "validation": 1, "test": 1}  # pairs, for 900, 100 and 259

PURPOSES = {
    "a man kicks a ball": "to score a goal",
    "a woman chops onions": "to cook a soup",
    "two boys carry a tent": "to go camping",
    "she waters the roses": "to help the flowers grow",
    "he lifts a barbell": "to build muscle",
    "a girl tunes her violin": "to prepare for a concert",
    "the driver opens the bonnet": "to check the engine",
    "a painter climbs a ladder": "to reach the ceiling",
}
CAPTIONS = {f"v{number}": caption for number, caption in enumerate(PURPOSES)}
THINGS, COOKS, DEEDS = ["cup", "pan", "knife", "lid", "jar", "fork"], 12, 32


def teacher(request):
    asked = request["messages"][-1]["content"]
    return completion(next(reply for event, reply in PURPOSES.items() if event in asked))


def write_csv(path, rows):
    path.parent.mkdir(exist_ok=True)
    with path.open("w", newline="") as file:
        csv.writer(file).writerows(rows)


def write_json(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(content))


def write_videos(folder, names, seconds):
    chance = np.random.default_rng(0)
    for name in names:
        frames = chance.integers(256, size=(2 * seconds, 32, 32, 3), dtype=np.uint8)
        write_video(folder / f"{name}.mp4", frames, 2)


def annotations(folder):
    """EPIC-KITCHENS' two tables."""
    header = "narration_id video_id start_timestamp stop_timestamp verb verb_class noun noun_class"
    chance, verbs = np.random.default_rng(0), ["take", "wash"]
    for split, cooks in (("train", range(COOKS // 2)), ("validation", range(COOKS // 2, COOKS))):
        rows = [header.split()]
        for video in (f"P00_{cook:02}" for cook in cooks):
            for at, thing in enumerate(chance.integers(len(THINGS), size=DEEDS)):
                span = f"00:00:{at:02}.00", f"00:00:{at:02}.40"
                deed = verbs[at % 2], at % 2, THINGS[thing], thing
                rows.append([f"{video}_{at}", video, *span, *deed])
        write_csv(folder / f"EPIC_100_{split}.csv", rows)


def mecd(path):
    """The cause is the event that names the target's thing."""
    videos = []
    for number in range(6):
        named, cause = (THINGS * 2)[number:][:3], number % 3
        texts = [*(f"A man takes the {thing}." for thing in named), f"The {named[cause]} falls."]
        video = {"timestamps": [[at, at + 1] for at in range(4)], "sentences": texts}
        videos.append({f"v{number}": video | {"relation": [f"{4 >> cause:03b}"]}})
    write_json(path, videos)


def nextqa(path):
    options = list(PURPOSES.values())
    rows = [["video", "question", "qid", "type", "answer", "a0", "a1", "a2", "a3", "a4"]]
    for (at, video), kind in zip(enumerate(CAPTIONS), cycle(["CW", "CH", "TN", "DO"])):
        rows += [[video, "why is it so", n, kind, 0, *(options * 2)[at:][:5]] for n in range(5)]
    write_csv(path, rows)


def causal_vidqa(folder):
    for video in list(CAPTIONS)[:2]:
        texts, answers = {}, {}
        for topic, part in PARTS.values():
            texts.setdefault(topic, {"question": "Why is [person_1] here?"})[part] = THINGS[:5]
            answers.setdefault(topic, {})[part] = 0
        write_json(folder / video / "text.json", texts)
        write_json(folder / video / "answer.json", answers)


def captions(path):
    """Each twice, so that some are left after those that a teacher takes."""
    write_json(path, [{"video_id": v, "caption": c} for v, c in [*CAPTIONS.items()] * 2])


def questions(folder):
    captions(source := folder.with_name("source.json"))
    with serving(teacher) as server:
        butfor.build_cake(source, folder, model="teacher", server=server.url, replies=1, limit=8)


MAKERS = {  # the names of files and folders, and what writes one
    "demo.mp4 desk.mp4 home.mp4 flipping_a_pancake.mkv": butfor.demo,
    "shared-clips": lambda path: butfor.demo(path / "demo.mp4"),
    "carve": lambda path: butfor.build_carve(path, videos=5, workers=1),
    "annotations": annotations,
    "kitchen-videos": lambda path: write_videos(path, (f"P00_{n:02}" for n in range(COOKS)), DEEDS),
    "train.json": mecd,
    "captions.txt": lambda path: path.write_text("\n".join(PURPOSES)),
    "captions.json val_captions.json": captions,
    "questions teacher rest": questions,
    "train.csv val.csv": nextqa,
    "QA QA-train": causal_vidqa,
    "validation.txt": lambda path: path.write_text("v0\nv1\n"),
    "videos": lambda path: write_videos(path, CAPTIONS, 8),
}


def supply(name, store):
    """Put the stand-in of this name, if there is one, in the current folder. Each is made once."""
    for names, make in MAKERS.items():
        if name in names.split() and not Path(name).exists():
            if not (made := store / names.split()[0]).exists():
                make(made)
            (shutil.copytree if made.is_dir() else shutil.copy)(made, name)
