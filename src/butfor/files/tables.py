"""Delimited text as people save it: any usual separator, titles above the header, blank rows."""

from __future__ import annotations

import csv
import io
import re
import unicodedata
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from pathlib import Path

import numpy as np

from butfor.core.arrays import Floats
from butfor.core.errors import InputError
from butfor.core.limits import MAX_LINE, MAX_NAME, within
from butfor.files.paths import new_file
from butfor.files.text import read_text

SEPARATORS = ",;\t| "
HEADER_WITHIN = 50  # lines
MISSING = {"", "na", "n/a", "nan", "null", "none", "-", "#n/a"}
_UNIT = re.compile(r"[(\[].*[)\]]")
_FORMULA = re.compile(r"'*\s*[=+\-@]")  # or what would be taken for one that is marked as text
_GROUPS = {mark: re.compile(rf"\s*-?[1-9]\d{{0,2}}(?:[{mark}]\d{{3}})+\s*") for mark in ",."}
_BOTH_MARKS = re.compile(r"^ *-?[1-9]\d{0,2}(?:([,.])\d{3})+(?!\1)[,.]\d+ *$", re.MULTILINE)


class NoHeaderError(InputError):
    """The file may be a table of another kind."""


@dataclass(frozen=True)
class Table:
    path: Path
    columns: dict[str, list[str]]
    """By role."""
    headers: dict[str, str]
    """Each role's header as it was written, in lower case; empty if the file has none."""
    lines: list[int]
    counting: str = "line"

    def numbers(
        self, role: str, parse: Callable[[str], float] = float, what: str = "a number"
    ) -> Floats:
        """A column as numbers, NaN where it is blank. A decimal comma is as good as a point."""
        cells = self.columns[role]
        if mark := self._thousands:
            cells = [c.replace(mark, "") if _GROUPS[mark].fullmatch(c) else c for c in cells]
        try:
            values = np.array(cells, float)
            if not np.isinf(values).any():
                return values
        except ValueError:
            pass
        for mark, name in ((",", "comma"), (".", "point")):
            marked = [row for row, cell in enumerate(cells) if mark in cell]
            # Beside numbers with the other mark, or whole ones that could have had a comma.
            others = (c for c in cells if mark not in c and c.strip().lower() not in MISSING)
            if (
                marked
                and all(_GROUPS[mark].fullmatch(cells[row]) for row in marked)
                and any(mark == "," or "," in cell for cell in others)
            ):
                raise self.error(
                    marked[0],
                    f"{role} {cells[marked[0]]!r} could hold a decimal {name} or a thousands "
                    "separator; save it with a decimal point, and no separator",
                )
        values = np.full(len(cells), np.nan)
        for row, cell in enumerate(cells):
            if cell.strip().lower() not in MISSING:
                try:
                    values[row] = parse(_plain_number(cell))
                except ValueError:
                    values[row] = np.inf
                if np.isinf(values[row]):
                    raise self.error(row, f"{role} {cell[:40]!r} is not {what}")
        return values

    @cached_property
    def _thousands(self) -> str | None:
        """The mark between thousands, if a number shows it by having a decimal mark too."""
        texts = ("\n".join(cells) for cells in self.columns.values())
        found = (_BOTH_MARKS.search(text) for text in texts if "," in text)
        return next((number[1] for number in found if number), None)

    def error(self, row: int, problem: str) -> InputError:
        return InputError(f"{self.path}, {self.counting} {self.lines[row]}: {problem}")


def _plain_number(cell: str) -> str:
    text = re.sub(r"[\s'\u2019]", "", plain_letters(cell)).replace("\u2212", "-")
    if "," in text and "." in text:  # the last of the two is the decimal mark
        text = text.replace("," if text.rindex(",") < text.rindex(".") else ".", "")
    return text.replace(",", ".")


def read_table(
    path: Path,
    roles: Mapping[str, Collection[str]],
    complete: Callable[[Collection[str]], bool],
    wanted: str,
    headless: Callable[[list[str]], list[str] | None] = lambda _: None,
    separators: str = SEPARATORS,
) -> Table:
    """The columns that play ``roles``, each known by some headers, the likeliest first.

    The header is the first line whose roles are ``complete``. ``headless`` may name the columns
    of a file that starts with data. ``wanted`` tells the user what is needed.
    """
    text = unicodedata.normalize("NFC", read_text(path))
    lines = io.StringIO(text, newline="").readlines()
    within(max(map(len, lines), default=0), MAX_LINE, "characters in a line", path)
    for separator in separators:
        widest = 0
        for index, (_, cells) in enumerate(_rows(path, lines[:HEADER_WITHIN], separator)):
            # Data under a row as wide as itself has a header, if an unknown one.
            filled = sum(bool(cell.strip()) for cell in cells)
            names, widest = headless(cells) if filled > widest else None, max(widest, filled)
            found = roles_of(names or cells, roles)
            if complete(found):
                body = list(islice(_rows(path, lines, separator), index + (not names), None))
                table = _table(path, found, None if names else cells, body)
                for column in table.columns.values() if "'" in text else ():
                    column[:] = map(_from_text, column)
                return table
    first = max(
        (line.strip() for line in lines[:HEADER_WITHIN] if re.search("[a-zA-Z]", line)),
        key=lambda line: len(re.split("[,;\t|]", line)),
        default=None,
    )
    raise NoHeaderError(
        f"{path}: needs {wanted}; "
        + (f"its columns are {first[:120]!r}" if first else "it has no header")
    )


def _rows(path: Path, lines: list[str], separator: str) -> Iterator[tuple[int, list[str]]]:
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    try:
        for cells in reader:
            if "".join(cells).strip():
                yield reader.line_num, cells
    except csv.Error as error:
        raise InputError(f"{path}, line {reader.line_num}: {error}") from None


def plain_letters(text: str) -> str:
    """With wide digits and marks, and spaces that do not break, as the usual ones."""
    return unicodedata.normalize("NFKC", text)


def plain_id(cell: str) -> str:
    """Without the decimals that a spreadsheet gives a whole number."""
    return re.sub(r"^(-?\d+)[.,]0+$", r"\1", cell.strip())


def plain_name(header: str) -> str:
    return re.sub(r"[\W_]", "", _UNIT.sub("", plain_letters(header.strip()[:MAX_NAME])).casefold())


def roles_of(cells: list[str], roles: Mapping[str, Collection[str]]) -> dict[str, int]:
    plain = list(map(plain_name, cells))
    found = {}
    for role, names in roles.items():
        if name := next((name for name in names if name in plain), None):
            found[role] = plain.index(name)
    return found


def _table(
    path: Path, found: dict[str, int], header: list[str] | None, body: list[tuple[int, list[str]]]
) -> Table:
    body = [
        (line, cells) for line, cells in body if cells != header and not cells[0].startswith("# ")
    ]
    if not body:
        raise InputError(f"{path}: has a header but no rows")
    # Spreadsheets leave out empty cells at the end of a row, but a short last row is a cut-off
    # file.
    width, last = len(header or body[0][1]), max(found.values())
    for line, cells in body:
        if "".join(cells[width:]).strip() or (len(cells) <= last and line == body[-1][0]):
            raise InputError(
                f"{path}, line {line}: has {len(cells)} fields where {width} are expected"
                + "; put text that holds the separator in quotes" * (len(cells) > width)
            )
    columns = {
        role: [cells[at] if at < len(cells) else "" for _, cells in body]
        for role, at in found.items()
    }
    headers = {
        role: plain_letters(header[at]).strip().casefold() for role, at in found.items() if header
    }
    return Table(path, columns, headers, [line for line, _ in body])


def write_table(path: Path, rows: Iterable[Iterable[object]]) -> None:
    """A CSV file for a spreadsheet, which knows UTF-8 by its mark."""
    with new_file(path) as scratch, scratch.open("w", encoding="utf-8-sig", newline="") as file:
        csv.writer(file).writerows(
            (as_text(c) if isinstance(c, str) else c for c in row) for row in rows
        )


def as_text(cell: str) -> str:
    """A cell that no spreadsheet takes for a formula."""
    return f"'{cell}" if _FORMULA.match(cell) else cell


def _from_text(cell: str) -> str:
    """What ``as_text`` was given."""
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell) else cell
