"""`ask`, and the default answerer."""

import json
import re

import numpy as np
import pytest
from fake_server import completion, serving

import butfor
from butfor.cake.settings import ENCODER
from butfor.cli.main import main
from butfor.files.video import Video, write_video
from butfor.language.sight import Describer
from butfor.vision.keyframes import stretches_of

JUDGE, DESCRIBER = "google/flan-t5-small", "HuggingFaceTB/SmolVLM-256M-Instruct"
STORY = [
    "A man parks a car.",
    "A dog sleeps on a rug.",
    "A dog sleeps on a rug.",
    "Rain falls on a roof.",
    "A clock hangs on a wall.",
    "A bus drives past.",
    "A woman fills a bowl with dog food.",
    "A dog runs to the bowl and eats.",
    "A tree stands in a field.",
]
QUESTION, OPTIONS = "why does the dog run?", ["to chase a cat", "to eat the food", "to swim"]


@pytest.fixture
def story(tmp_path, hub):
    hub(ENCODER)
    (tmp_path / "story.txt").write_text("\n".join(STORY))
    return {"captions": tmp_path / "story.txt", "model": hub(JUDGE)}


def test_an_answer_shows_its_moments(story, capsys):
    options = [word for option in OPTIONS for word in ("--option", option)]
    given = [word for name, value in story.items() for word in (f"--{name}", str(value))]
    assert main(["ask", "clip.mp4", QUESTION, *options, *given, "--json"]) == 0
    answer = json.loads(capsys.readouterr().out)
    assert (answer["answer"], answer["option"], answer["tested"]) == ("to eat the food", 1, False)
    assert {"start": 7, "end": 8, "text": STORY[7]} in answer["evidence"]
    starts = [moment["start"] for moment in answer["evidence"]]
    assert starts == sorted(starts)
    assert len({moment["text"] for moment in answer["evidence"]}) == 5
    assert answer["probabilities"] is None  # the weights were fitted with another judge
    free = butfor.ask("clip.mp4", "what does the woman fill?", **story)
    assert ("bowl" in free.answer, free.option) == (True, None)
    assert re.search(r"6\.0 to +7\.0 s  A woman fills", str(free))


def test_a_caption_is_never_taken_for_a_header(story):
    story["captions"].write_text("A girl puts a note in a book.\nShe shuts the book.\n")
    answer = butfor.ask("clip.mp4", "what does the girl shut?", **story)
    assert [moment.text for moment in answer.evidence] == story["captions"].read_text().splitlines()


def test_a_question_about_something_else_cannot_be_told(story):
    answer = butfor.ask(
        "clip.mp4", "how is inflation measured?", ["by prices", "by wages"], **story
    )
    assert (answer.verdict, answer.answer, answer.option) == ("cannot-tell", None, None)
    assert "no caption has to do with the question" in str(answer)
    assert butfor.ask("clip.mp4", "What happened, and why?", **story).verdict == "answered"


def test_a_server_judges_and_gets_only_text(story):
    with serving(lambda _: completion("(A)")) as server:
        served = story | {"model": "large", "server": server.url}
        answer = butfor.ask("clip.mp4", QUESTION, ["to get food", "to eat"], **served)
    (request,) = server.requests
    assert answer.option == 0
    assert STORY[7] in request["messages"][0]["content"]


def test_knowledge_of_intentions_counts_for_why_alone(story, hub):
    from butfor.videoqa.judge import Judge
    from butfor.videoqa.quizzes import Quiz

    judge = Judge(JUDGE, knowledge=hub("HuggingFaceTB/SmolLM2-135M-Instruct"))
    options = ("to cook a meal", "to board a submarine")
    asked = [Quiz("v", f"{word} does a chef chop onions", options) for word in ("why", "how")]
    why, how = judge._known(asked)
    assert why[0] > why[1]
    assert not how.any()


@pytest.mark.parametrize("name", [JUDGE, "HuggingFaceTB/SmolLM2-135M-Instruct"])
def test_a_choice_by_letter_does_not_hang_on_the_batch(hub, name, monkeypatch, tmp_path):
    monkeypatch.setattr("butfor.language.local.fastest_type", lambda _: "float32")
    model = butfor.LanguageModel(hub(name))
    short, long = ("What do cows give?", ["nails", "milk"]), (" ".join(STORY), OPTIONS)
    together = model.choose([short, long])
    monkeypatch.setenv("BUTFOR_CACHE", str(tmp_path))
    assert model.choose([short])[0] == pytest.approx(together[0], abs=1e-3)
    assert [(len(shares), round(sum(shares), 4)) for shares in together] == [(2, 1), (3, 1)]


@pytest.mark.parametrize(
    ("question", "options", "more", "words"),
    [
        (" ? ", [], {}, "question is empty"),
        ("why", ["one"], {}, "2 to 10 options, not 1"),
        ("why", ["one", "One"], {}, "must differ"),
        ("why", "ab", {}, "as a list"),
        ("why " * 200, [], {}, "past the limit of 500"),
        ("why", [], {}, "clip.mp4: no such file"),
        ("why", [], {"server": "http://127.0.0.1:9"}, "name the server's model"),
        ("why", [], {"model": "chance"}, "give it options"),
    ],
)
def test_bad_questions(question, options, more, words):
    with pytest.raises(butfor.InputError, match=words):
        butfor.ask("clip.mp4", question, options, **more)


def cuts(path, shades):
    """Two seconds of each shade, with a camera's noise."""
    chance = np.random.default_rng(0)
    noisy = (s + chance.integers(4, size=(48, 64, 3)) for s in shades for _ in range(20))
    write_video(path, (frame.astype(np.uint8) for frame in noisy), 10)
    return path


def test_frames_that_look_the_same_are_skipped(tmp_path):
    video = Video(cuts(tmp_path / "a.mp4", [30, 30, 30, 200, 30, 110]))
    found = stretches_of(video, 10)
    spans = [(stretch.start, stretch.end) for stretch in found]
    assert np.allclose(spans, [(0, 6), (6, 8), (8, 10), (10, 12)], atol=0.5)
    assert found[2].frame is found[0].frame
    assert [round(stretch.frame.mean(), -1) for stretch in found] == [30, 200, 30, 110]
    assert len(stretches_of(video, 2)) == 2
    write_video(tmp_path / "one.mp4", np.zeros((1, 16, 16, 3), np.uint8), 10)
    assert len(stretches_of(Video(tmp_path / "one.mp4"))) == 1


def test_a_second_question_reuses_the_captions(story, hub, tmp_path, monkeypatch):
    path, settings = tmp_path / "red.mp4", {"model": JUDGE, "describer": hub(DESCRIBER)}
    write_video(path, np.full((30, 64, 64, 3), (220, 20, 20), np.uint8), 10)
    first = butfor.ask(path, "what colour is the background?", ["green", "red"], **settings)
    assert first.answer == "red"
    assert [(moment.start, moment.end) for moment in first.evidence] == [(0, 3)]
    with monkeypatch.context() as patch:
        patch.setattr(Video, "__init__", None), patch.setattr(Describer, "describe", None)
        assert butfor.ask(path, "is it red?", ["yes", "no"], **settings).evidence == first.evidence
    path.write_bytes(b"no longer a video")
    with pytest.raises(butfor.InputError, match="cannot be read as a video"):
        butfor.ask(path, "is it red?", **settings)
