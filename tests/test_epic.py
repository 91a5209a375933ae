"""EpicKitchen-AR: the oracle, the labels, and rankers on them."""

import base64
import json
from pathlib import Path

import numpy as np
import pytest
import torch
from fake_server import completion, serving
from test_manual import blocks

import butfor
from butfor.cake.settings import ENCODER
from butfor.cli.main import main
from butfor.datasets.epic.benchmark import Benchmark
from butfor.datasets.epic.labels import triggers_of
from butfor.datasets.epic.oracles import seer_of
from butfor.datasets.epic.sequences import PAST, Sequences
from butfor.files.epic import Segment, read_segments
from butfor.files.video import write_video
from butfor.rankers.prompted import _matched

VERBS, NOUNS = ["take", "wash", "put-down"], ["cup", "pan", "board:chopping", "knife", "lid", "jar"]
COLOURS = 250 * np.array([(1, 0, 0), (0, 1, 0), (0, 0, 1), (1, 1, 0), (0, 1, 1), (1, 0, 1)])
HEADER = "narration_id,video_id,start_timestamp,stop_timestamp,verb,verb_class,noun,noun_class"
VIDEOS, LENGTH = 30, 40


def same_thing(pasts):
    """It foresees any deed with the thing that was handled before the last but one, if it sees that
    event; so that event is the trigger."""
    things = [past[-3].noun if past[-3] else 99 for past in pasts]
    return [[(verb, thing) for verb in range(5)] for thing in things]


same_thing.trained_on = ["P00_00"]


@pytest.fixture(scope="module")
def kitchen(tmp_path_factory):
    """Half of the time, a cook returns to the thing of three events ago. A second has one
    action."""
    folder, chance, rows = tmp_path_factory.mktemp("kitchen"), np.random.default_rng(0), [HEADER]
    for number in range(VIDEOS):
        video, nouns = f"P00_{number:02}", chance.integers(6, size=LENGTH)
        for at in range(LENGTH):
            nouns[at] = nouns[at - 3] if chance.random() < 0.5 else nouns[at]
            what = f"{VERBS[at % 3]},{at % 3},{NOUNS[nouns[at]]},{nouns[at]}"
            rows.append(f"{video}_{at},{video},00:00:{at:02}.00,00:00:{at:02}.40,{what}")
        frames = np.broadcast_to(COLOURS[nouns.repeat(2), None, None], (2 * LENGTH, 16, 16, 3))
        write_video(folder / "videos" / f"{video}.MP4", frames.astype(np.uint8, order="C"), 2)
    (folder / "EPIC_100_train.csv").write_text("\n".join(rows))
    return folder


@pytest.fixture(scope="module")
def oracle(kitchen):
    half = kitchen / "half.csv"
    lines = (kitchen / "EPIC_100_train.csv").read_text().splitlines()
    half.write_text("\n".join(lines[: 1 + 20 * LENGTH]))
    return butfor.train(
        "oracle", half, kitchen / "oracle", width=24, batch=16, epochs=12, patience=12
    )


def test_adjacent_equal_actions_are_one_event():
    parts = [("a", 0, 1), ("a", 1, 1), ("a", 2, 2), ("b", 0, 2)]
    segments = [Segment(f"{v}{t}", v, t, t + 0.5, 0, noun, "") for v, t, noun in parts]
    sequences = Sequences.of(segments).seeing(np.array([[1.0], [3], [5], [7]]))
    assert [(e.id, e.start, e.end) for e in sequences.events] == [
        ("a0", 0, 1.5),
        ("a2", 2, 2.5),
        ("b0", 0, 0.5),
    ]
    assert sequences.visual.ravel().tolist() == [2, 5, 7]
    assert list(sequences.pasts(np.array([1, 2]))) == [sequences.events[:1], []]


def test_the_two_layouts_give_the_same_actions(data):
    official, bare = (
        read_segments(data / "epic" / n) for n in ("EPIC_100_validation.csv", "validation.csv")
    )
    assert {(s.id, s.verb, s.noun, s.text) for s in bare} <= {
        (s.id, s.verb, s.noun, s.text) for s in official
    }


def test_your_own_oracle_labels_what_it_was_not_trained_on(kitchen, tmp_path):
    built = butfor.build_epic_ar(kitchen, tmp_path / "out", oracle=same_thing)
    pairs, events = built.table("pairs").to_pylist(), built.table("events").to_pylist()
    nouns = {(event["video"], event["id"]): event["noun"] for event in events}
    wanted = [(v, id) for v, id in nouns if id > PAST and nouns[v, id] == nouns[v, id - 3]]
    assert [(pair["video"], pair["target"]) for pair in pairs] == wanted
    assert {pair["target"] - pair["trigger"] for pair in pairs} == {3}
    assert "P00_00" not in {pair["video"] for pair in pairs}
    assert len({(pair["video"], pair["split"]) for pair in pairs}) == VIDEOS - 1
    assert "1 videos were left out" in built.notes[0]
    assert "take chopping board" in {event["text"] for event in events}
    scored = butfor.evaluate("epic-ar", built)
    accuracy = {name: each["accuracy"] for name, each in scored.baselines.items()}
    assert accuracy == pytest.approx({"random": 1 / 18, "previous-event": 0, "best-position": 1})
    with pytest.raises(butfor.InputError, match="paper preset needs 900 train pairs"):
        butfor.build_epic_ar(kitchen, tmp_path / "paper", oracle=same_thing, preset="paper")
    with pytest.raises(butfor.InputError, match="attribute trained_on"):
        butfor.build_epic_ar(kitchen, tmp_path / "other", oracle=lambda pasts: [])


def test_the_manuals_oracle(kitchen, tmp_path):
    (tmp_path / "own.py").write_text(blocks("docs/epic.md", "python")[0])
    built = butfor.build_epic_ar(kitchen, tmp_path / "out", oracle=f"{tmp_path}/own.py:foresee")
    assert {p["target"] - p["trigger"] for p in built.table("pairs").to_pylist()} == {1}
    (tmp_path / "own.py").write_text(blocks("docs/epic.md", "python")[0].replace("(5)", "(1, 6)"))
    with pytest.raises(butfor.InputError, match="other settings: oracles"):
        butfor.build_epic_ar(kitchen, tmp_path / "out", oracle=f"{tmp_path}/own.py:foresee")


def test_labels_are_those_of_the_literal_procedure(kitchen, oracle):
    sequences = Sequences.of(read_segments(kitchen))
    foresee, targets = (
        seer_of(oracle, sequences, None).oracle,
        np.flatnonzero(sequences.places >= PAST)[-90:],
    )

    def literal(target):
        hits = []
        for place in range(-1, PAST):
            pasts = sequences.pasts(np.array([target]))
            pasts.masked[0] = np.arange(PAST) == place
            hits.append(list(sequences.events[target][4:6]) in foresee(pasts)[0].tolist())
        return -2 if not hits[0] else hits[1:].index(False) if False in hits else -1

    found = triggers_of(foresee, sequences, targets).tolist()
    assert found == list(map(literal, targets))
    assert {-2, -1, PAST - 3} <= set(found)


def test_a_masked_event_tells_the_oracle_nothing(kitchen, oracle):
    segments = read_segments(kitchen)[:LENGTH]
    other = list(segments)
    other[20] = segments[20]._replace(start=19.6, end=20.9, noun=(segments[20].noun + 1) % 6)
    logits = []
    for each in (segments, other):
        sequences = Sequences.of(each)
        network, pasts = (
            seer_of(oracle, sequences, None).oracle.__self__,
            sequences.pasts(np.array([25, 25])),
        )
        pasts.masked[0] = pasts.rows[0] == 20
        logits.append(network(pasts))
    assert torch.equal(logits[0][0], logits[1][0])
    assert not torch.allclose(logits[0][1], logits[1][1])


def test_an_oracle_never_labels_its_own_videos(kitchen, oracle, tmp_path):
    built = butfor.build_epic_ar(kitchen, tmp_path / "one", oracle=oracle)
    assert min(built.table("pairs")["video"].to_pylist()) >= "P00_20"
    with pytest.raises(butfor.InputError, match="trained on every video"):
        butfor.build_epic_ar(kitchen / "half.csv", tmp_path / "none", oracle=oracle)
    assert main(["build", "epic-ar", str(kitchen), "--out", str(tmp_path / "two")]) == 0
    seen = [
        json.loads((tmp_path / f"two/oracles/{n}/known.json").read_text())["videos"] for n in (0, 1)
    ]
    pairs = butfor.load_dataset(tmp_path / "two").table("pairs").to_pylist()
    assert {pair["oracle"] for pair in pairs} == {0, 1}
    assert not any(pair["video"] in seen[pair["oracle"]] for pair in pairs)


def first_of_its_thing(pasts):
    """Only the last event's thing is foreseen, and only if its first mention is in view."""
    found = []
    for rows, masked in zip(pasts.rows, pasts.masked, strict=True):
        nouns = [pasts.sequences.events[row].noun for row in rows]
        found.append(
            [(verb, 99 if masked[nouns.index(nouns[-3])] else nouns[-3]) for verb in range(5)]
        )
    return found


first_of_its_thing.trained_on = ()


@pytest.fixture(scope="module")
def seen(kitchen, hub):
    """The trigger is the first event with the target's thing, which the pixels show as a colour."""
    looks = {"visual": kitchen / "videos", "backbone": hub("microsoft/resnet-18"), "pixels": 16}
    hub(ENCODER)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("BUTFOR_CACHE", str(kitchen / "cache"))
        return butfor.build_epic_ar(kitchen, kitchen / "seen", oracle=first_of_its_thing, **looks)


@pytest.mark.parametrize("inputs", ["label", "visual", "both"])
def test_each_column_of_table_3(seen, inputs, tmp_path):
    settings = {"inputs": inputs, "encoder": ENCODER, "width": 16, "batch": 8, "epochs": 6}
    echo = butfor.train("echo", seen, tmp_path / "echo", **settings)
    scored = butfor.evaluate("epic-ar", seen, echo)
    assert scored.metrics["accuracy"] > 0.8 > 0.5 > scored.baselines["best-position"]["accuracy"]
    cern = butfor.train("cern", seen, tmp_path / "cern", **settings | {"epochs": 1})
    assert cern.settings["design"]["layers"] == 2
    assert butfor.evaluate("epic-ar", seen, cern).setting["inputs"] == inputs
    log = seen.folder.parent / "EPIC_100_train.csv"
    if inputs == "label":
        pair = seen.table("pairs", split="test").to_pylist()[0]
        answer = butfor.why(log, pair["target"], video=pair["video"], method=echo)
        assert answer.causes[0].trigger == pair["trigger"]
    else:
        with pytest.raises(butfor.InputError, match="does not read events' words"):
            butfor.why(log, video="P00_01", method=echo)


@pytest.mark.parametrize("model", ["ripple", "node", "lstm", "bilstm", "transformer"])
def test_the_other_networks_run(seen, model, tmp_path):
    trained = butfor.train(model, seen, tmp_path, inputs="visual", width=8, epochs=1)
    scored = butfor.evaluate("epic-ar", seen, trained, split="validation")
    assert scored.metrics["accuracy"] == pytest.approx(trained.best["hit_at_1"])


def test_an_oracle_fuses_features_from_a_file(kitchen, tmp_path):
    """Only the features tell what comes next."""
    segments = read_segments(kitchen)
    following = np.eye(6)[np.roll([each.noun for each in segments], -1)]
    np.savez(visual := tmp_path / "a.npz", ids=[each.id for each in segments], features=following)
    quick = {"width": 24, "batch": 16, "epochs": 4}
    seeing = butfor.train("oracle", kitchen, tmp_path / "seeing", visual=visual, **quick)
    plain = butfor.train("oracle", kitchen, tmp_path / "plain", **quick)
    assert seeing.best["loss"] < plain.best["loss"] - 0.7
    with pytest.raises(butfor.InputError, match="learned from 6 visual features"):
        butfor.build_epic_ar(kitchen, tmp_path / "out", oracle=seeing)
    np.savez(visual, ids=np.array([{}], object), features=following[:1])
    with pytest.raises(butfor.InputError, match="npz file with ids"):
        butfor.train("oracle", kitchen, tmp_path / "pickled", visual=visual)


def test_replies_are_matched_strictly(seen):
    case = Benchmark(seen).cases("test", features=False)[0]
    said = case.events[4].text
    for reply in (said, f'"{said.upper()}".', f"The cause event of wash cup is: {said}"):
        assert _matched(case, reply)[0].tolist() == [e.text == said for e in case.events[:-1]] + [0]
    for reply in ("", f"not {said}", f"{said}, {case.events[5].text}", said.split()[0]):
        assert not _matched(case, reply).any()


def test_the_video_language_baseline_on_a_server(seen, kitchen):
    def answer(body):
        asked = body["messages"][-1]["content"]
        return completion(
            asked.split("include ")[1].split(",")[0] if "cup?" in asked else "a mystery"
        )

    with serving(answer) as server:
        scored = butfor.evaluate("epic-ar", seen, "m", server=server.url, shots=2)
        assert [turn["role"] for turn in server.requests[0]["messages"]] == [
            "user",
            "assistant",
        ] * 2 + ["user"]
        shown = {"videos": kitchen / "videos", "limit": 1}
        assert (
            butfor.evaluate("epic-ar", seen, "m", server=server.url, **shown).setting["unmatched"]
            == 1
        )
    cases = Benchmark(seen).cases("test", features=False)
    assert scored.setting["unmatched"] == sum("cup" not in case.events[-1].text for case in cases)
    picture = server.requests[-1]["messages"][0]["content"][0]["image_url"]["url"]
    assert base64.b64decode(picture.split(",")[1]).startswith(b"\xff\xd8")


def test_the_video_language_baseline_on_this_machine(seen, kitchen, hub):
    told = butfor.evaluate("epic-ar", seen, hub("google/flan-t5-small"), limit=6)
    assert (told.n, told.setting["shots"]) == (6, 0)
    assert told.setting["unmatched"] < 6
    model, videos = hub("HuggingFaceTB/SmolVLM-256M-Instruct"), kitchen / "videos"
    assert butfor.evaluate("epic-ar", seen, model, videos=videos, limit=1).n == 1


def test_a_stored_dataset_and_oracle_open():
    folder = Path(__file__).parent / "stored" / "epic-1"
    cases = Benchmark(butfor.load_dataset(folder)).cases("train", features=False)
    expected = json.loads((folder / "expected.json").read_text())
    assert [[case.events[-1].text, int(case.truth.argmax())] for case in cases] == expected["cases"]
    sequences = Sequences.of([Segment(str(n), "v", n, n + 1, n % 3, n % 4, "") for n in range(20)])
    foreseen = seer_of(folder / "oracle", sequences, None).oracle(sequences.pasts(np.array([19])))
    assert foreseen.tolist() == expected["foreseen"]
