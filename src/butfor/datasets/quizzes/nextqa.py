"""NExT-QA's tables of questions, and the columns of CaKE-LM's Table 1."""

from __future__ import annotations

from pathlib import Path

from butfor.core.limits import MAX_OPTIONS
from butfor.datasets.quizzes.scoring import Columns
from butfor.files.tables import read_table
from butfor.files.text import one_line
from butfor.videoqa.quizzes import Quiz, flaw_of

OPTIONS = [f"a{at}" for at in range(MAX_OPTIONS)]
ROLES = {
    "video": ("video", "videoid", "vid"),
    "question": ("question",),
    "answer": ("answer", "answerid", "label"),
    "qid": ("qid", "questionid"),
    "type": ("type", "questiontype"),
} | {name: (name,) for name in OPTIONS}
COLUMNS = Columns(
    kinds={
        "causal": ("C",),
        "why": ("CW",),
        "how": ("CH",),
        "temporal": ("T",),
        "descriptive": ("D",),
        "all": ("",),
    },
    blends={"diff": {"causal": 1, "all": -1}},
)


def read_nextqa(path: Path) -> list[Quiz]:
    table = read_table(
        path,
        ROLES,
        lambda found: {"video", "question", "a0", "a1"} <= set(found),
        "the columns video, question, answer, a0, a1 and so on",
    )
    count = len(table.lines)
    cells = {role: list(map(one_line, table.columns.get(role, [""] * count))) for role in ROLES}
    quizzes: dict[str, Quiz] = {}
    for row in range(count):
        # A spreadsheet may have made decimals of whole numbers.
        video, qid, answer = (_whole(cells[role][row]) for role in ("video", "qid", "answer"))
        options = [cells[name][row] for name in OPTIONS]
        while options and not options[-1]:
            options.pop()
        indices = {text: at for at, text in enumerate(options)}
        indices |= {str(at): at for at in range(len(options))}
        if len(options) > 1 and answer not in (*indices, "", "-1"):
            raise table.error(
                row, f"the answer {answer[:40]!r} is not from 0 to {len(options) - 1}"
            )
        quiz = Quiz(
            video,
            cells["question"][row],
            tuple(options),
            None if answer in ("", "-1") else indices.get(answer),
            f"{video}_{qid or row}",
            cells["type"][row].upper(),
        )
        if flaw := flaw_of(quiz) or (quiz.key in quizzes and f"question {quiz.key} comes twice"):
            raise table.error(row, flaw)
        quizzes[quiz.key] = quiz
    return list(quizzes.values())


def _whole(cell: str) -> str:
    number, mark, decimals = cell.replace(",", ".").partition(".")
    return number if mark and number.lstrip("-").isdigit() and not decimals.strip("0") else cell
