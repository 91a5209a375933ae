"""`build cake` and `train intention`."""

import csv
import json
import re
from collections import Counter
from pathlib import Path

import numpy as np
import pytest
import torch
from fake_server import completion, serving
from stand_ins import PURPOSES
from transformers import AutoTokenizer, T5Config, T5ForConditionalGeneration

import butfor
from butfor.cake import distractors
from butfor.cake.distractors import PARAPHRASE, Answers, Dealer
from butfor.cake.filters import answer_of
from butfor.cake.settings import ENCODER
from butfor.cli.main import main
from butfor.datasets.cake import build
from butfor.files.video import write_video
from butfor.language.prompts import Reply

FLAWS = {
    "a dog chases a cat": ("to chase the cat", "restating"),
    "a baker kneads dough": ("to lower interest rates", "off-topic"),
    "he shuts the gate": ("I don't know what you mean", "off-topic"),
    "she runs to the bus": ("to get to the", "unfinished"),
    "they shake hands": ("...", "empty"),
    "Wow": ("to amaze people", "ungrammatical"),
}


@pytest.fixture(autouse=True)
def encoder(hub):
    hub(ENCODER)


def teacher(body):
    asked = body["messages"][-1]["content"]
    replies = PURPOSES | {event: reply for event, (reply, _) in FLAWS.items()}
    return completion(next(reply for event, reply in replies.items() if event in asked))


@pytest.fixture
def captions(tmp_path):
    rows = [
        {"video": f"v{at}", "caption": text.capitalize() + "."}
        for at, text in enumerate(PURPOSES | FLAWS)
    ]
    (tmp_path / "captions.json").write_text(json.dumps(rows))
    return tmp_path / "captions.json"


@pytest.fixture
def server():
    with serving(teacher) as running:
        yield running


def built(captions, server, name="out", **settings):
    return butfor.build_cake(
        captions, captions.parent / name, model="m", server=server.url, **{"replies": 1} | settings
    )


def test_questions_drops_and_files(captions, server, capsys, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-not-a-real-key")
    out = captions.parent / "out"
    command = [
        "build",
        "cake",
        str(captions),
        "--out",
        str(out),
        "--model",
        "m",
        "--server",
        server.url,
        "--replies",
        "2",
    ]
    assert main([*command, "--json"]) == 0
    counts, cake = json.loads(capsys.readouterr().out)["counts"], butfor.load_dataset(out)
    questions = cake.table().to_pylist()
    assert questions[0]["question"] == "why does a man kick a ball?"
    assert [row["options"][row["answer"]] for row in questions] == list(PURPOSES.values())
    assert all(len({*row["options"]} & {*PURPOSES.values()}) == 5 for row in questions)
    firsts = cake.table("replies").to_pylist()[::2]
    assert [row["dropped"] for row in firsts[len(PURPOSES) :]] == [
        flaw for _, flaw in FLAWS.values()
    ]
    assert counts["replies"] == 27 == counts["questions"] + sum(counts["dropped"].values())

    with (out / "nextqa.csv").open() as file:
        rows = list(csv.DictReader(file))
    assert (
        ",".join(rows[0])
        == "video,frame_count,width,height,question,answer,qid,type,a0,a1,a2,a3,a4"
    )
    assert [row[f"a{row['answer']}"] for row in rows] == list(PURPOSES.values())
    assert "to lower interest rates" in (out / "README.md").read_text()
    assert not any(
        b"sk-not" in path.read_bytes() for path in out.parent.parent.rglob("*.*") if path.is_file()
    )


def test_without_filters_and_at_no_further_cost(captions, server):
    built(captions, server)
    asked = len(server.requests)
    loose = built(captions, server, "loose", filters=False)
    assert {reason for reason, count in loose.counts["dropped"].items() if count} == {"empty"}
    assert len(server.requests) == asked + 1  # the caption with no clause


def test_a_stopped_build_resumes_to_the_same_files(captions, monkeypatch):
    monkeypatch.setattr(build, "SHARD", 4)
    broken = ["violin"]
    with serving(
        lambda body: (402, {}) if any(word in str(body) for word in broken) else teacher(body)
    ) as server:
        with pytest.raises(butfor.InputError, match="402"):
            built(captions, server)
        with pytest.raises(butfor.InputError, match="unfinished"):
            butfor.load_dataset(captions.parent / "out")
        broken.clear()
        resumed, whole = built(captions, server), built(captions, server, "whole")
    assert len(server.requests) == len(PURPOSES | FLAWS)  # less one with no clause, and one twice
    assert resumed.table().equals(whole.table())


def test_the_papers_prompts_and_a_users_examples(captions, server):
    (captions.parent / "mine.csv").write_text("Caption;Intention\nhe naps;to rest\n")
    built(captions, server, "none", shots=0, limit=1)
    built(captions, server, "mine", examples=captions.parent / "mine.csv", limit=1)
    zero, mine = (
        [turn["content"] for turn in request["messages"][1:]] for request in server.requests
    )
    assert zero == ["what is the intention of a man kicks a ball?"]
    assert mine == ["he naps", "to rest", "a man kicks a ball"]
    assert butfor.Prompt("c", (("a", "b"),)).plain() == "Input: a\nOutput: b\nInput: c\nOutput:"


def test_answer_and_reason_questions(captions):
    def answer(body):
        reply = teacher(body)[1]["choices"][0]["message"]["content"][3:]
        return completion(
            f"because they {reply}" if body["messages"][-1]["content"].endswith("Why?") else reply
        )

    with serving(answer) as server:
        cake = built(
            captions, server, kinds=["result", "counterfactual", "objects"], limit=8, filters=False
        )
    result, counterfactual, objects = cake.table().to_pylist()[:3]
    assert counterfactual["question"] == "what would happen if a man did not kick a ball?"
    assert result["question"] == "a man kicks a ball; what will happen next?"
    for row in (result, counterfactual):
        assert (row["options"][row["answer"]], row["reasons"][row["reason"]]) == (
            "score a goal",
            "because they score a goal",
        )
    assert objects["reasons"] is None


def test_a_file_of_one_video_is_split_by_caption(tmp_path, server):
    (tmp_path / "captions.txt").write_text("\n".join(PURPOSES))
    assert len(built(tmp_path / "captions.txt", server).table(split="train")) > 4


def test_text_stays_text(tmp_path, server):
    rows = [
        {"video": f"={at}+1", "caption": f"{text}. <script>|[x](y)"}
        for at, text in enumerate(PURPOSES | FLAWS)
    ]
    (tmp_path / "c.json").write_text(json.dumps(rows))
    cake = built(tmp_path / "c.json", server)
    assert (cake.folder / "nextqa.csv").read_text().splitlines()[1].startswith("'=0+1,")
    assert cake.table()["video"][0].as_py() == "=0+1"
    assert r"\<script\>\|\[x\]" in (cake.folder / "README.md").read_text()


@pytest.mark.parametrize(
    ("reply", "answer"),
    [
        ('"To win."', "to win"),
        ("Output: to win. Then he", "to win"),
        ("The intention of kicking is to win", "to win"),
        ("TV is on", "TV is on"),
    ],
)
def test_answers_are_tidied(reply, answer):
    assert answer_of(Reply(reply, True)).text == answer


def test_distractors_are_near_but_never_the_same_and_give_nothing_away(monkeypatch):
    monkeypatch.setattr(distractors, "POOL", 600)
    chance = np.random.default_rng(0)
    ideas = np.minimum(chance.geometric(0.01, 3000), 399)  # a few are very common
    topics, own = chance.normal(size=(4, 64)), chance.normal(size=(400, 64))
    meanings = (0.6 * topics[np.arange(400) % 4] + own)[ideas]
    meanings /= np.linalg.norm(meanings, axis=1, keepdims=True)
    texts, events = (
        [f"idea{idea} {'very ' * (row % 3)}" for row, idea in enumerate(ideas)],
        np.arange(3000) // 2,
    )
    options = Dealer(
        Answers(texts, ["why?"] * 3000, events, meanings, topics[ideas % 4]), chance
    ).deal(np.arange(3000))
    assert len(options) > 2950
    for row, hand in options.items():
        others = [other for other in hand if other != row]
        assert len(others) == 4
        assert (meanings[others] @ meanings[[row, row ^ 1]].T < PARAPHRASE).all()
    assert np.mean([ideas[hand] % 4 == ideas[row] % 4 for row, hand in options.items()]) > 0.9
    assert (
        np.mean([count == 5 for count in Counter(np.ravel(list(options.values()))).values()]) > 0.95
    )
    places = np.bincount([hand.index(row) for row, hand in options.items()]) / len(options)
    assert places == pytest.approx([0.2] * 5, abs=0.03)


def test_a_distractor_is_chosen_to_share_the_questions_words():
    things = [f"thing{letter}" for letter in "abcdefgh" for _ in range(5)]
    texts, same = [f"aim{row} {thing}" for row, thing in enumerate(things)], np.eye(40)
    answers = Answers(texts, [f"why {thing}?" for thing in things], np.arange(40), same, same)
    options = Dealer(answers, np.random.default_rng(0)).deal(np.arange(40))
    assert [{things[other] for other in options[row]} for row in range(40)] == [{t} for t in things]


def test_a_local_teacher(captions, hub):
    cake = butfor.build_cake(
        captions,
        captions.parent / "out",
        model=hub("HuggingFaceTB/SmolLM2-135M-Instruct"),
        limit=8,
        replies=2,
    )
    assert cake.counts["questions"] >= 5
    assert all(row["options"][row["answer"]].startswith("to ") for row in cake.table().to_pylist())


def test_a_student_learns_from_two_teachers_and_then_writes(captions, server, hub, tmp_path):
    tokenizer = AutoTokenizer.from_pretrained(hub("google/flan-t5-small"))
    torch.manual_seed(0)
    config = T5Config(
        vocab_size=len(tokenizer),
        d_model=32,
        d_ff=64,
        d_kv=16,
        num_layers=1,
        num_heads=2,
        dropout_rate=0,
        decoder_start_token_id=0,
    )
    for part in (tokenizer, T5ForConditionalGeneration(config)):
        part.save_pretrained(tmp_path / "base")
    rows = [{"video": f"{copy} {text}", "caption": text} for text in PURPOSES for copy in range(20)]
    (tmp_path / "many.json").write_text(json.dumps(rows))
    teachers = [
        built(tmp_path / "many.json", server, f"t{skip}", skip=skip, limit=80).folder
        for skip in (0, 80)
    ]
    options = [
        "--base",
        tmp_path / "base",
        "--epochs",
        6,
        "--batch",
        4,
        "--rate",
        0.01,
        "--out",
        tmp_path / "student",
    ]
    assert main(list(map(str, ["train", "intention", "--data", *teachers, *options]))) == 0
    cake = butfor.build_cake(
        captions, tmp_path / "own", model=tmp_path / "student", limit=8, replies=1, temperature=0
    )
    assert cake.table("replies")["reply"].to_pylist() == list(PURPOSES.values())
    strict = butfor.build_cake(
        captions, tmp_path / "strict", model=tmp_path / "student", limit=8, min_probability=1
    )
    assert (strict.counts["dropped"]["unsure"], strict.counts["questions"]) == (8, 0)
    with pytest.raises(butfor.InputError, match="is a student"):
        butfor.build_cake(captions, tmp_path / "no", model=tmp_path / "student", kinds="result")


def test_the_picture_checks_the_reply_and_joins_the_prompt(tmp_path, hub):
    matcher, describer = (
        hub("google/siglip-base-patch16-224"),
        hub("HuggingFaceTB/SmolVLM-256M-Instruct"),
    )
    frames = np.full((2, 128, 128, 3), 255, np.uint8)
    frames[1, np.hypot(*(np.indices((128, 128)) - 64)) < 40] = (220, 0, 0)
    write_video(tmp_path / "videos/clip.mp4", frames.repeat(10, 0), 10)
    (tmp_path / "videos/broken.mp4").write_text("no video")
    (tmp_path / "c.csv").write_text(
        "video,start,end,caption\n"
        + "".join(f"{name},1,2,an artist draws a shape\n" for name in ("clip", "broken", "lost"))
    )
    with serving(
        lambda _: completion("to make a red circle", "to paint a portrait of a horse")
    ) as server:
        cake = built(
            tmp_path / "c.csv",
            server,
            replies=2,
            videos=tmp_path / "videos",
            matcher=matcher,
            describer=describer,
        )
    dropped = [row["dropped"] == "not-in-picture" for row in cake.table("replies").to_pylist()]
    assert dropped == [False, True, False, False, False, False]
    assert cake.counts["captions_without_video"] == 2
    prompts = sorted(request["messages"][-1]["content"] for request in server.requests)
    assert re.fullmatch(r"an artist draws a shape \(in view: .*(red|circle|round).*\)", prompts[1])


def test_a_stored_set_opens():
    cake = butfor.load_dataset(Path(__file__).parent / "stored" / "cake-1")
    first = cake.table().to_pylist()[0]
    assert (first["question"], first["options"][first["answer"]]) == (
        "why does a man kick a ball?",
        "to score a goal",
    )
    assert len(cake.table("replies")) == cake.counts["replies"]


@pytest.mark.parametrize(
    ("options", "problem"),
    [
        ("--shots 9", "more than the 8"),
        ("--kinds wishes", "'intention'"),
        ("--replies 0", "replies"),
        ("--skip 99", "only 14 captions"),
        ("--limit 0", "limit"),
        ("--server http://127.0.0.1:9/v1", "--model"),
        ("--model ./nothing", "no such folder"),
        ("--describer x", "needs the videos"),
    ],
)
def test_bad_input(options, problem, captions, capsys):
    assert (
        main(
            [
                "build",
                "cake",
                str(captions),
                "--out",
                str(captions.parent / "out"),
                *options.split(),
            ]
        )
        == 2
    )
    (line,) = capsys.readouterr().err.splitlines()
    assert problem in line
