import random

import pytest

from butfor.cake.clauses import clause_of
from butfor.cake.grammar import PREFIXES, denial, statement, why
from butfor.cake.lexicon import CLOSED, listed


@pytest.mark.parametrize(
    ("caption", "question"),
    [
        ("A man kicks a ball", "why does a man kick a ball?"),
        ("Two dogs chase a stick.", "why do two dogs chase a stick?"),
        ("A man and a woman are dancing.", "why are a man and a woman dancing?"),
        ("A group of children plays football.", "why does a group of children play football?"),
        ("The cake is cut into slices.", "why is the cake cut into slices?"),
        ("The tyres were replaced by a mechanic.", "why were the tyres replaced by a mechanic?"),
        ("She washes her hands and dries them.", "why does she wash her hands and dry them?"),
        ("They threw the rope.", "why did they throw the rope?"),
        ("I am fixing my bike", "why am I fixing my bike?"),
        ("He's carrying a ladder!", "why is he carrying a ladder?"),
        ("He doesn't catch it.", "why does he not catch it?"),
        ("She has finished the race.", "why has she finished the race?"),
        ("She has a torch.", "why does she have a torch?"),
        ("The boy can swim.", "why can the boy swim?"),
        ("man playing guitar", "why is a man playing guitar?"),
        ("kids running on a beach", "why are kids running on a beach?"),
        ("a dog in the snow", "why is there a dog in the snow?"),
        ("there is a woman cooking pasta", "why is a woman cooking pasta?"),
        ("Then, the girl quickly opens the box.", "why does the girl quickly open the box?"),
        ("After a while, he gets up, and the crowd cheers.", "why does he get up?"),
        ("We see a farmer feeding hens.", "why is a farmer feeding hens?"),
        ("A nurse is seen washing a cup while a man waits.", "why is a nurse washing a cup?"),
        ("A man in red shorts runs up a hill.", "why does a man in red shorts run up a hill?"),
        ("A girl holding a kite walks away.", "why does a girl holding a kite walk away?"),
        (
            "The woman who won the race waves her hand.",
            "why does the woman who won the race wave her hand?",
        ),
        ("Men walks behind the cart.", "why do men walk behind the cart?"),
        ("boy in blue shirt is reading", "why is a boy in a blue shirt reading?"),
        ("No one is watching the game.", "why is no one watching the game?"),
        ("No cars move.", "why do no cars move?"),
        ("in this video a man is cooking", "why is a man cooking?"),
        ("on the beach people are dancing", "why are people dancing?"),
        ("As the crowd watches, a man lifts a weight.", "why does a man lift a weight?"),
        ("a video of a man playing guitar", "why is a man playing guitar?"),
        ("The boy fell off his bike.", "why did the boy fall off his bike?"),
        ("She found a coin.", "why did she find a coin?"),
        ("He's opened the door.", "why has he opened the door?"),
        ("JOHN: Okay, we add the salt.", "why do we add the salt?"),
        ("Crack eggs into a bowl", "why does someone crack eggs into a bowl?"),
        ("open fridge", "why does someone open the fridge?"),
        ("Water splashes on the deck.", "why does water splash on the deck?"),
        ("Maria lights a candle.", "why does Maria light a candle?"),
        ("A MAN OPENS THE DOOR", "why does a man open the door?"),
    ],
)
def test_question(caption, question):
    assert why(clause_of(caption)) == question


@pytest.mark.parametrize(
    ("caption", "questions"),
    [
        (
            "A man kicks a ball",
            ["is a man kicking a ball", "did a man kick a ball", "does a man kick a ball"],
        ),
        ("They are lying down", ["are they lying down", "did they lie down", "do they lie down"]),
        ("He needs help", ["does he need help", "did he need help", "does he need help"]),
        ("A logo is shown", ["is a logo shown"] * 3),
    ],
)
def test_each_prefix_is_made_to_agree(caption, questions):
    assert [why(clause_of(caption), prefix) for prefix in PREFIXES] == [
        f"why {q}?" for q in questions
    ]


@pytest.mark.parametrize(
    ("caption", "said", "denied"),
    [
        ("Then a man kicks a ball.", "a man kicks a ball", "a man did not kick a ball"),
        ("The bags are packed.", "the bags are packed", "the bags were not packed"),
        ("He never eats meat", "he never eats meat", "he did eat meat"),
        ("girls singing", "girls are singing", "girls did not sing"),
    ],
)
def test_statement_and_denial(caption, said, denied):
    assert (statement(clause_of(caption)), denial(clause_of(caption))) == (said, denied)


@pytest.mark.parametrize(
    "caption",
    [
        "",
        "...",
        "Wow!",
        "Where is he?",
        "Not all kids are running",
        "scenes from a tv show",
        "She'd opened it",
        "They walk around the are by bike",
        "猫が走る",
        "♪ la ♪",
    ],
)
def test_no_safe_reading(caption):
    assert clause_of(caption) is None


def test_any_words_give_a_question_or_none():
    chance = random.Random(0)
    common = listed("man dogs runs run running seen shown quickly red , . 3 not there")
    pool = [*sorted(CLOSED), *sorted(common) * 8, '"']
    clauses = [
        clause_of(" ".join(chance.choices(pool, k=chance.randint(1, 9)))) for _ in range(5000)
    ]
    for clause in filter(None, clauses):
        assert all((why(clause, chance.choice(PREFIXES)), statement(clause), denial(clause)))
    assert 100 < sum(map(bool, clauses)) < 2500
