"""The transformers back end, against transformers' own one-at-a-time results."""

import numpy as np
import pytest
import torch
from transformers import AutoModelForCausalLM, AutoTokenizer, GPT2Config, GPTNeoConfig

from butfor import InputError, LanguageModel, Prompt, Sampling
from butfor.language import local
from butfor.language.packing import can_pack

CHAT, T5 = "HuggingFaceTB/SmolLM2-135M-Instruct", "google/flan-t5-small"
ENCODER = "sentence-transformers/all-MiniLM-L6-v2"
EXAMPLES = (("a man runs", "to get fit"), ("she knocks on a door", "to be let in"))
PROMPTS = [
    Prompt(text, EXAMPLES)
    for text in ("he digs", "two girls paint a long wooden fence", "he digs a hole")
]


@pytest.fixture(autouse=True)
def exact(monkeypatch):
    monkeypatch.setattr(local, "fastest_type", lambda _: torch.float32)


@pytest.fixture(scope="module", params=[CHAT, T5, "gpt2", "gpt-neo"])
def name(request, hub, tmp_path_factory):
    """The last two are tiny and random. GPT-Neo's local attention rules out packing."""
    if "/" in request.param:
        return hub(request.param)
    tokenizer, folder = AutoTokenizer.from_pretrained(hub(CHAT)), tmp_path_factory.mktemp("tiny")
    tokenizer.chat_template = None
    common = {
        "vocab_size": len(tokenizer),
        "initializer_range": 0.5,
        "bos_token_id": 1,
        "eos_token_id": 2,
    }
    if request.param == "gpt2":
        config = GPT2Config(n_embd=16, n_layer=2, n_head=2, **common)
    else:
        config = GPTNeoConfig(
            hidden_size=16,
            num_layers=2,
            num_heads=2,
            window_size=8,
            attention_types=[[["global", "local"], 1]],
            **common,
        )
    torch.manual_seed(0)
    for part in (tokenizer, AutoModelForCausalLM.from_config(config)):
        part.save_pretrained(folder)
    return str(folder)


def test_a_batch_writes_what_transformers_writes_alone(name):
    model = LanguageModel(name, device="cpu")
    backend, replies = model.backend, model.generate(PROMPTS, Sampling(2, 0, max_tokens=6))
    assert can_pack(backend.writer) == (backend.config.model_type in ("llama", "gpt2"))
    for tokens, (first, second) in zip(backend._tokens(PROMPTS, 0), replies, strict=True):
        given = torch.tensor([tokens])
        written = backend.writer.generate(
            given, attention_mask=given * 0 + 1, do_sample=False, max_new_tokens=6
        )[0]
        text = backend.tokenizer.decode(
            written[0 if name == T5 else len(tokens) :], skip_special_tokens=True
        )
        if len(written) - len(tokens) == 6 and "\n" not in text:
            labels = written.where(torch.arange(len(written)) >= len(tokens), -100)
            loss = backend.writer(written[None], labels=labels[None]).loss.item()
            assert first.probability == pytest.approx(np.exp(-6 * loss), rel=1e-2)
        assert first.text == second.text == text.strip().split("\n")[0].strip() != ""


def test_a_reply_hangs_on_its_seed_and_not_on_its_batch(name):
    backend, sampling = LanguageModel(name, device="cpu").backend, Sampling(3, 1.5, max_tokens=5)
    together = dict(backend.generate(PROMPTS, sampling))
    alone = dict(backend.generate(PROMPTS[2:], sampling))[0]
    assert [reply.text for reply in alone] == [reply.text for reply in together[2]]
    assert dict(backend.generate(PROMPTS, sampling._replace(seed=1))) != together
    assert any(len(set(replies)) > 1 for replies in together.values())


@torch.no_grad()
def test_scores_are_mean_log_probabilities(name):
    model, options = LanguageModel(name, device="cpu"), ["to plant a young tree", "to fly"]
    backend, scores = model.backend, model.score([(prompt, options) for prompt in PROMPTS])
    prompt, losses = backend._tokens(PROMPTS[:1], 0)[0], []
    for option in options:
        tokens = backend.tokenizer(" " * (name not in (CHAT, T5)) + option)["input_ids"]
        given, labels = (
            (prompt, tokens) if name == T5 else (prompt + tokens, [-100] * len(prompt) + tokens)
        )
        losses.append(
            backend.writer(torch.tensor([given]), labels=torch.tensor([labels])).loss.item()
        )
    assert scores[0] == pytest.approx(torch.tensor(losses).neg().softmax(0).tolist(), abs=1e-3)


def test_a_cached_reply_loads_no_model(hub):
    first = LanguageModel(hub(T5)).generate(["Translate to German: cat"])
    again = LanguageModel(T5)
    assert again.generate(["Translate to German: cat"]) == first
    assert "writer" not in vars(again.backend)


def test_embeddings(hub):
    model = LanguageModel(hub(ENCODER))
    texts = [
        "a dog barks",
        "the stock market fell sharply on Monday",
        "a puppy is barking",
        "a dog barks",
    ]
    vectors = model.embed(texts)
    assert (vectors @ vectors[0]).tolist() == pytest.approx([1, 0, 0.8, 1], abs=0.15)
    np.testing.assert_allclose(model.embed(texts[:1])[0], vectors[0], atol=1e-5)
    with pytest.raises(InputError, match="cannot write"):
        model.generate(["hello"])


def test_a_prompt_that_is_too_long(hub):
    with pytest.raises(InputError, match="takes 8,192"):
        LanguageModel(hub(CHAT)).generate(["one two " * 5000])
