"""Generated inputs, which are made once and kept."""

import csv
import functools
import itertools
import random
from pathlib import Path
from tempfile import TemporaryDirectory

from timing import afresh

FOLDER = Path(__file__).resolve().parents[2] / "build" / "bench"
WHO = ["A man", "The cook", "A child", "The dog", "A woman", "The boy", "A girl", "The coach"]
DOES = ["drops", "lifts", "washes", "opens", "throws", "finds", "carries", "paints"]
WHAT = ["a cup", "the box", "a ball", "the gate", "a ladder", "some bread", "a bag", "the lid"]
WHERE = ["in the garden", "on the beach", "in a kitchen", "at the park", "near a car", "on stage"]


def kept(name):
    """For a function that writes a file or folder to its first argument. The result takes the other
    arguments, which fill the places in `name`, and gives the path."""

    def decorate(write):
        @functools.wraps(write)
        def path_of(*arguments):
            path = FOLDER / name.format(*arguments)
            if not path.exists():
                FOLDER.mkdir(parents=True, exist_ok=True)
                # An interrupted run must leave nothing that passes for a whole input.
                with TemporaryDirectory(dir=FOLDER) as scratch, afresh():
                    write(made := Path(scratch) / path.name, *arguments)
                    made.rename(path)
            return path

        return path_of

    return decorate


def sentences(count):
    """Everyday events, of which none repeats until all have been told."""
    every = [" ".join(parts) for parts in itertools.product(WHO, DOES, WHAT, WHERE)]
    random.Random(0).shuffle(every)
    return list(itertools.islice(itertools.cycle(every), count))


def write_csv(path, header, rows):
    with path.open("w", newline="") as file:
        csv.writer(file).writerows([header.split(","), *rows])
