"""The server back end: against a real server, and its faults against a fake."""

import math
import socket
import subprocess
import sys
import threading
import time
from pathlib import Path

import pytest
from fake_server import completion, serving

from butfor import InputError, LanguageModel, Prompt, Sampling
from butfor.language import served

KEY = "sk-not-a-real-key"
CHAT = "HuggingFaceTB/SmolLM2-135M-Instruct"


def echo(body):
    return completion(f"{body['messages'][-1]['content']} {body.get('seed')}")


def texts(replies):
    return [[reply.text for reply in each] for each in replies]


def test_a_real_server(hub, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    command = [
        Path(sys.executable).with_name("transformers"),
        "serve",
        hub(CHAT),
        "--host",
        "127.0.0.1",
        "--port",
        str(port),
        "--device",
        "cpu",
    ]
    with (
        (tmp_path / "log").open("w") as log,
        subprocess.Popen(command, stdout=log, stderr=log) as server,
    ):
        try:
            while server.poll() is None:
                with socket.socket() as probe:
                    if not probe.connect_ex(("127.0.0.1", port)):
                        break
                time.sleep(0.2)
            model = LanguageModel(CHAT, f"http://127.0.0.1:{port}/v1", concurrency=2)
            prompts = [f"What is the capital of {country}?" for country in ("France", "Japan")]
            first, second = texts(model.generate(prompts, Sampling(2, 0.1, max_tokens=12)))
            assert (
                ["Paris" in text for text in first]
                == ["Tokyo" in text for text in second]
                == [True] * 2
            )
            assert not model.generate(["Count to one hundred."], Sampling(max_tokens=2))[0][0].whole
            assert sum(
                model.score([("What colour is grass?", ["green", "red"])])[0]
            ) == pytest.approx(1)
        finally:
            server.kill()


def test_examples_become_turns_and_a_second_run_asks_nothing():
    prompt = Prompt("c", (("a", "b"),), "Be brief.")
    with serving(echo) as server:
        first, second = (LanguageModel("m", server.url).generate([prompt, prompt]) for _ in "12")
        assert texts(first) == texts(second) == [["c 0"], ["c 0"]]
        (request,) = server.requests
        LanguageModel("other", server.url).generate([prompt])
        assert len(server.requests) == 2
    assert [turn["role"] for turn in request["messages"]] == ["system", "user", "assistant", "user"]
    assert (request["temperature"], request["top_k"], request["max_tokens"]) == (0.7, 5, 20)


@pytest.mark.parametrize("complaint", ["ignores", "names", "vague"])
def test_a_server_that_lacks_n_and_top_k(complaint):
    def answer(body):
        if complaint != "ignores" and (unknown := {"n", "top_k"} & {*body}):
            return 400, {
                "error": {
                    "message": f"'{min(unknown)}' is unknown" if complaint == "names" else "no"
                }
            }
        return echo(body)

    with serving(answer) as server:
        replies = LanguageModel("m", server.url, concurrency=1).generate(["a", "b"], Sampling(3))
    assert texts(replies) == [["a 0", "a 1", "a 2"], ["b 0", "b 1", "b 2"]]
    assert len(server.requests) <= 8


@pytest.mark.parametrize(
    "content",
    ["<think>\nhm\n</think>\n\nto win", "Sure! Here it is:\n\nto win\nMore?", "to\0win \ud83d"],
    ids=["thinking", "preamble", "noise"],
)
def test_a_reply_is_its_one_plain_line(content):
    with serving(lambda _: completion(content)) as server:
        assert texts(LanguageModel("m", server.url).generate(["a"])) == [["to win"]]


def test_a_server_that_has_n_is_asked_once():
    with serving(lambda body: completion(*"xyz"[: body["n"]])) as server:
        assert texts(LanguageModel("m", server.url).generate(["a"], Sampling(3))) == [list("xyz")]
    assert len(server.requests) == 1


def test_scores_with_and_without_log_probabilities():
    top = [
        {"token": token, "logprob": math.log(p)}
        for token, p in (("B", 0.6), (" A", 0.2), ("So", 0.2))
    ]
    logprobs = {"content": [{"token": "B", "logprob": 0, "top_logprobs": top}]}
    for answer, expected in (
        (lambda _: completion("B", logprobs=logprobs), [0.25, 0.75, 0]),
        (
            lambda body: (
                (400, {"error": "no logprobs"}) if "logprobs" in body else completion("(C)")
            ),
            [0, 0, 1],
        ),
        (lambda _: completion("A tough one"), [1 / 3] * 3),
    ):
        with serving(answer) as server:
            assert LanguageModel("m", server.url).score([("q", list("xyz"))])[0] == pytest.approx(
                expected
            )


def test_embeddings():
    def answer(body):
        rows = [{"index": at, "embedding": [len(text), 4]} for at, text in enumerate(body["input"])]
        return 200, {"data": rows[::-1]}

    with serving(answer) as server:
        vectors = LanguageModel("m", server.url).embed(["abc", "", "abc"])
    assert vectors.ravel().tolist() == pytest.approx([0.6, 0.8, 0, 1, 0.6, 0.8])


def test_it_waits_as_long_as_it_is_told():
    faults = [(429, {}, ("Retry-After", "1")), (503, {}, ("retry-after-ms", "1"))]
    with serving(lambda body: faults.pop(0) if faults else echo(body)) as server:
        assert texts(LanguageModel("m", server.url).generate(["a"])) == [["a 0"]]
    assert server.requests[1]["at"] - server.requests[0]["at"] >= 1


def test_concurrency_is_used_and_bounded():
    together, inside, most = threading.Barrier(3, timeout=20), [], []

    def answer(body):
        inside.append(1)
        together.wait()
        most.append(len(inside))
        time.sleep(0.02)
        inside.pop()
        return echo(body)

    with serving(answer) as server:
        replies = LanguageModel("m", server.url, concurrency=3).generate(list("abcdefghi"))
    assert (max(most), texts(replies)) == (3, [[f"{letter} 0"] for letter in "abcdefghi"])


def test_a_failure_loses_no_reply_and_shows_no_key(monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    broken = {"c"}

    def answer(body):
        return (
            (402, {"error": f"{KEY} is spent"})
            if body["messages"][0]["content"] in broken
            else echo(body)
        )

    with serving(answer) as server:
        model = LanguageModel("m", server.url, concurrency=2)
        with pytest.raises(InputError, match=r"\*\*\* is spent"):
            model.generate(list("abcdef"))
        broken.clear()
        model.generate(list("abcdef"))
    assert sorted(request["messages"][0]["content"] for request in server.requests) == list(
        "abccdef"
    )
    assert {request["key"] for request in server.requests} == {f"Bearer {KEY}"}


@pytest.mark.parametrize(
    ("answer", "problem"),
    [
        ((401, {}), "needs a key"),
        ((404, {}), "ends in /v1"),
        ((500, {}), "500"),
        ((200, "<html>"), "not a chat"),
        ((200, {"choices": [{}]}), "format"),
    ],
)
def test_faults(answer, problem, monkeypatch):
    monkeypatch.delenv("OPENAI_API_KEY", raising=False)
    monkeypatch.setattr(served, "RETRIES", 0)
    with serving(lambda _: answer) as server, pytest.raises(InputError, match=problem):
        LanguageModel("m", server.url).generate(["a"])


@pytest.mark.parametrize(
    "url", ["127.0.0.1:80", "http://me:secret@127.0.0.1/v1", "http://127.0.0.1/v1?key=secret"]
)
def test_a_bad_url_is_not_repeated(url):
    with pytest.raises(InputError) as error:
        LanguageModel("m", url)
    assert "127.0.0.1:80/" not in str(error.value)
    assert "secret@" not in str(error.value)
    assert "=secret" not in str(error.value)
