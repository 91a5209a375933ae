"""The two ways in which butfor declines to answer."""

from collections.abc import Collection


class InputError(ValueError):
    """Bad input. The message is one line that names the cause."""


class CannotTellError(Exception):
    """Good input that supports no answer. The API turns it into a ``cannot-tell`` verdict."""


def check_choice(what: str, value: object, options: Collection[str]) -> None:
    if value not in options:
        raise InputError(f"{what} {value!r} is not one of: {', '.join(options)}")
