"""What a stranger's file cannot do: open other files or URLs, run code, or become a formula."""

import csv
import json
import socketserver
import struct
import threading
from contextlib import suppress

import av
import pytest
import torch
from scenes import scene_file
from test_video import encode
from transformers import AutoConfig, AutoModel, AutoTokenizer, BertConfig

import butfor
from butfor import InputError
from butfor.datasets.quizzes.nextqa import read_nextqa
from butfor.files.captions import read_captions
from butfor.files.tables import read_table, write_table
from butfor.files.video import Video
from butfor.learning.pretrained import load_part, load_weights

PLAYLISTS = {
    "m3u8": "#EXTM3U\n#EXT-X-TARGETDURATION:2\n#EXTINF:2,\n{}\n#EXT-X-ENDLIST\n",
    "ffconcat": "ffconcat version 1.0\nfile {}\n",
    "mpd": '<?xml version="1.0"?><MPD xmlns="urn:mpeg:dash:schema:mpd:2011" type="static" '
    'profiles="urn:mpeg:dash:profile:isoff-on-demand:2011" mediaPresentationDuration="PT2S">'
    '<Period><AdaptationSet mimeType="video/mp4"><Representation id="0" bandwidth="1">'
    "<BaseURL>{}</BaseURL></Representation></AdaptationSet></Period></MPD>",
}


@pytest.fixture
def server():
    """It counts the connections that are made to it."""

    class Handler(socketserver.BaseRequestHandler):
        def handle(self):
            listening.calls += 1

    with socketserver.TCPServer(("127.0.0.1", 0), Handler) as listening:
        listening.calls, listening.url = 0, f"http://127.0.0.1:{listening.server_address[1]}"
        threading.Thread(target=listening.serve_forever, args=(0.01,), daemon=True).start()
        yield listening
        listening.shutdown()


def unguarded(path, **options):
    """How many frames FFmpeg gives when it is left free."""
    with suppress(av.FFmpegError), av.open(str(path), container_options=options) as container:
        return len(list(container.decode(video=0)))
    return 0


@pytest.mark.parametrize("renamed", [False, True])
@pytest.mark.parametrize("kind", PLAYLISTS)
def test_a_playlist_opens_nothing(tmp_path, server, kind, renamed):
    encode(tmp_path / "real.ts")
    for name, other in (("near", "real.ts"), ("far", f"{server.url}/real.ts")):
        path = tmp_path / f"{name}.{'mp4' if renamed else kind}"
        path.write_text(PLAYLISTS[kind].format(other))
        with pytest.raises(InputError, match="cannot be read as a video"):
            butfor.events(path)
    assert server.calls == 0
    if kind != "mpd" and not renamed:  # PyAV's own build of FFmpeg reads no MPD
        assert unguarded(tmp_path / f"near.{kind}") == 50
        unguarded(path, protocol_whitelist="file,http,tcp", safe="0")
        assert server.calls > 0


def with_reference(movie, kind, entry):
    """A MOV whose one data reference, which says "this file", is another, and has no frames."""
    old = movie.rindex(b"dref") + 12
    new = struct.pack(">I4sI", 12 + len(entry), kind, 0) + entry
    changed = bytearray(movie[:old] + new + movie[old + 12 :])
    for box in (b"moov", b"trak", b"mdia", b"minf", b"dinf", b"dref"):
        at = movie.rindex(box) - 4
        struct.pack_into(">I", changed, at, struct.unpack_from(">I", movie, at)[0] + len(entry))
    first, last = movie.index(b"mdat") + 4, movie.rindex(b"moov") - 4
    changed[first:last] = bytes(last - first)
    return changed


@pytest.mark.parametrize("suffix", ["mov", "mp4"])
def test_a_movie_follows_no_reference(tmp_path, server, suffix):
    movie = encode(tmp_path / "real.mov", "mjpeg", "yuvj420p").read_bytes()
    path = tmp_path / f"a.{suffix}"

    def alias(name):
        text = name.encode() + bytes(len(name) % 2)
        record = bytes(130) + struct.pack(">hh", 1, 1) + bytes(16)
        return record + struct.pack(">hh", 2, len(text)) + text + struct.pack(">hh", -1, 0)

    for kind, entry in (
        (b"url ", f"{server.url}/real.mov\0".encode()),
        (b"alis", alias(f"{server.url}/real.mov")),
        (b"alis", alias("/folder/real.mov")),
    ):
        path.write_bytes(with_reference(movie, kind, entry))
        with pytest.raises(InputError):
            list(Video(path).frames())
    assert server.calls == 0
    assert unguarded(path, enable_drefs="1") == 50


def test_xml_fetches_no_entity(tmp_path, server):
    (path := tmp_path / "a.eaf").write_text(
        f'<!DOCTYPE a [<!ENTITY b SYSTEM "{server.url}/b">]><ANNOTATION_DOCUMENT>&b;'
        "</ANNOTATION_DOCUMENT>"
    )
    with pytest.raises(InputError, match="no DOCTYPE"):
        butfor.events(path)
    assert server.calls == 0


@pytest.fixture
def model(tmp_path, monkeypatch):
    """A tiny model's folder, with its weights as a pickle too, which none may load."""
    sizes = {"hidden_size": 4, "num_hidden_layers": 1, "num_attention_heads": 1}
    network = AutoModel.from_config(BertConfig(vocab_size=8, intermediate_size=4, **sizes))
    network.save_pretrained(tmp_path)
    for name in ("pytorch_model.bin", "adapter_model.bin"):
        torch.save(network.state_dict(), tmp_path / name)
    (tmp_path / "vocab.txt").write_text("[PAD]\n[UNK]\n[CLS]\n[SEP]\n[MASK]\na\n")
    monkeypatch.setattr(torch, "load", lambda *_, **__: pytest.fail("a pickle was loaded"))
    monkeypatch.setattr("builtins.input", lambda *_: "y")
    return tmp_path


def changed(path, **keys):
    path.write_text(json.dumps((json.loads(path.read_text()) if path.exists() else {}) | keys))


def loaded(folder):
    return load_weights(AutoModel, str(folder), torch.device("cpu"))


@pytest.mark.parametrize("way", ["alone", "named in the config", "as a shard"])
def test_a_pickle_is_never_loaded(model, way):
    assert loaded(model).config.hidden_size == 4
    (model / "model.safetensors").unlink()
    if way == "named in the config":
        changed(model / "config.json", transformers_weights="adapter_model.bin")
    if way == "as a shard":
        shards = {"pooler.dense.bias": "pytorch_model.bin"}
        changed(model / "model.safetensors.index.json", metadata={}, weight_map=shards)
    with pytest.raises(InputError, match="safetensors"):
        loaded(model)


def test_weights_may_come_in_shards(model):
    whole = loaded(model)
    whole.save_pretrained(model / "shards", max_shard_size=1000)
    assert not (model / "shards" / "model.safetensors").exists()
    torch.testing.assert_close(loaded(model / "shards").state_dict(), whole.state_dict())


def test_a_models_code_is_never_run(model):
    (model / "custom_generate").mkdir()
    for name in ("own.py", "custom_generate/generate.py"):
        (model / name).write_text(f"open({str(model / 'ran')!r}, 'w').close()\n")
    changed(model / "config.json", auto_map={"AutoConfig": "own.A", "AutoModel": "own.B"})
    changed(model / "tokenizer_config.json", auto_map={"AutoTokenizer": ["own.C", "own.C"]})
    assert type(loaded(model)).__name__ == "BertModel"
    assert load_part(AutoTokenizer, str(model)).tokenize("a") == ["a"]
    changed(model / "config.json", model_type="own")
    for load in (loaded, lambda folder: load_part(AutoConfig, str(folder))):
        with pytest.raises(InputError, match="custom code"):
            load(model)
    assert not (model / "ran").exists()


def test_a_model_chooses_no_kernel_from_the_hub(model, monkeypatch):
    monkeypatch.setattr(
        "transformers.modeling_utils.lazy_import_flash_attention",
        lambda *_, **__: pytest.fail("a kernel was asked for"),
    )
    changed(model / "config.json", attn_implementation="kernels-community/flash-attn2")
    assert loaded(model).config._attn_implementation == "sdpa"


FORMULAS = ["=1+1", "+cue ball", "-2+3", "@SUM(A1)", "'=quoted", "''-twice", "'tis", "a=b"]
FORMULAS += ["\uff1d1\uff0c2", "wait\u2026 x\u00b2"]


def formulas_in(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        cells = [cell for row in csv.reader(file) for cell in row]
    return [c for c in cells if c.lstrip()[:1] in set("=+-@") and c.strip("-.0123456789e")]


def test_any_text_stays_text_and_comes_back(tmp_path):
    texts = [*FORMULAS, "\t=1", "\r=1", " @a", "two\u2028lines"]
    write_table(path := tmp_path / "a.csv", [("n", "text"), *((-1.5, text) for text in texts)])
    table = read_table(path, {"n": ["n"], "text": ["text"]}, lambda found: len(found) == 2, "")
    assert not formulas_in(path)
    assert (table.columns["text"], set(table.numbers("n"))) == (texts, {-1.5})


def test_a_logs_texts_stay_text(tmp_path):
    rows = [{"start": at - 1, "text": text} for at, text in enumerate(FORMULAS)]
    (tmp_path / "a.json").write_text(json.dumps(rows))
    told = butfor.events(tmp_path / "a.json", out=(out := tmp_path / "a.csv")).events
    assert not formulas_in(out)
    for read in (told, butfor.events(out).events, read_captions(out)):
        assert [each.text for each in read] == FORMULAS


@pytest.mark.parametrize("name", FORMULAS[:5])
def test_an_objects_name_stays_text(tmp_path, name):
    moving = {"name": name, "radius": 2, "at": [10, 10], "velocity": [10, 0]}
    scene = scene_file(tmp_path, objects=[moving, {"name": "b", "radius": 2, "at": [20, 10]}])
    butfor.events(scene, out=(out := tmp_path / "e.csv"), tracks=(tracks := tmp_path / "t.csv"))
    for path in (out, tracks):
        assert not formulas_in(path)
        assert butfor.events(path).events[0].text == f"{name} hits b"


def test_a_questions_texts_stay_text(tmp_path):
    from butfor.datasets.cake.build import _write_nextqa

    row = {"video": "-a1B", "question": "=why?", "options": FORMULAS[:5], "answer": 1}
    _write_nextqa(path := tmp_path / "nextqa.csv", [row | {"qid": 0, "kind": "intention"}])
    (quiz,) = read_nextqa(path)
    assert not formulas_in(path)
    assert (quiz.video, quiz.question, list(quiz.options)) == ("-a1B", "=why", FORMULAS[:5])
