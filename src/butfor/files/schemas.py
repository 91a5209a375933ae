"""Validating structured files, with one clear line for a mistake."""

from typing import Any, TypeVar

from pydantic import BaseModel, ConfigDict, ValidationError

from butfor.core.errors import InputError


class Entry(BaseModel):
    """A misspelt key is a mistake, never a silent default."""

    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)


Kind = TypeVar("Kind", bound=Entry)


def validated(kind: type[Kind], content: object, where: str = "") -> Kind:
    try:
        return kind.model_validate(content)
    except ValidationError as error:
        problem = first_problem(error.errors())
        raise InputError(f"{where}: {problem}" if where else problem) from None


def first_problem(errors: list[Any]) -> str:
    """Where the likeliest mistake is, and what it is, from pydantic's list of errors."""
    error = min(errors, key=lambda error: error["type"] != "extra_forbidden")
    where = "".join(f"[{key}]" if isinstance(key, int) else f".{key}" for key in error["loc"])
    message = "unknown key" if error["type"] == "extra_forbidden" else error["msg"]
    message = message.removeprefix("Value error, ")
    return f"{where[1:]}: {message}" if where else message
