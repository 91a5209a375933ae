"""The ways in which butfor declines to answer."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager

LONGEST_MESSAGE = 2_000  # characters


class InputError(ValueError):
    """Bad input. The message is one line that names the cause."""

    def __init__(self, message: str) -> None:
        """It may quote the input, which may be long, or hold codes that steer a terminal."""
        shown = "".join(
            c if c.isprintable() else " " if c.isspace() else ascii(c)[1:-1]
            for c in _shortened(message)
        )
        super().__init__(_shortened(shown))


def _shortened(text: str) -> str:
    end = (LONGEST_MESSAGE - 3) // 2
    return text if len(text) <= LONGEST_MESSAGE else f"{text[:end]}...{text[-end:]}"


class BadVideoError(InputError):
    """A job over many videos counts this one and goes on, as it must not for a model's fault."""


@contextmanager
def bad_video() -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise BadVideoError(str(error)) from None


class CannotTellError(Exception):
    """Good input that supports no answer. The API turns it into a ``cannot-tell`` verdict."""


class NoObjectsError(CannotTellError):
    """An everyday video, with no rigid objects before a still background. Captions may do."""


def check_choice(what: str, value: object, options: Collection[str]) -> None:
    if value not in options:
        raise InputError(f"{what} {value!r} is not one of: {', '.join(options)}")
