"""Libraries that only an extra installs."""

from collections.abc import Iterator
from contextlib import contextmanager

from butfor.core.errors import InputError

EXTRAS = (
    dict.fromkeys(("torch", "safetensors"), "learn")
    | dict.fromkeys(("transformers", "PIL", "openai", "lemminflect", "sklearn", "h5py"), "language")
    | {"ray": "ray"}
)


@contextmanager
def optional_imports(extra: str | None = None) -> Iterator[None]:
    """Around imports that need an extra: a missing one becomes a line that says what to install.

    ``extra`` is the one that the feature needs, where the first missing library is in a smaller."""
    try:
        yield
    except ModuleNotFoundError as error:
        if error.name not in EXTRAS:
            raise
        raise InputError(
            f"this needs {error.name}, which is not installed; in butfor's folder, run: pip "
            f"install '.[{extra or EXTRAS[error.name]}]'"
        ) from None
