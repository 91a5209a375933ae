"""The two ways in which butfor declines to answer."""


class InputError(ValueError):
    """Bad input. The message is one line that names the cause."""


class CannotTellError(Exception):
    """Good input that supports no answer. The API turns it into a ``cannot-tell`` verdict."""
