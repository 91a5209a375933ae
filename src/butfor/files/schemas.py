"""Validating structured files, with one clear line for a mistake."""

from typing import Annotated, Any, TypeVar

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from butfor.core.errors import InputError
from butfor.core.limits import MAX_FEATURES, MAX_NUMBER

_PLAINER = {
    "extra_forbidden": "unknown key",
    "model_type": "Input should be an object",
    "tuple_type": "Input should be a list",
}


class Entry(BaseModel):
    """A misspelt key is a mistake, never a silent default."""

    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)


class Written(BaseModel):
    """The keys that are read back from what butfor wrote. The others are only a record."""

    model_config = ConfigDict(strict=True, allow_inf_nan=False)


Count = Annotated[int, Field(ge=0, le=MAX_NUMBER)]
Width = Annotated[int, Field(ge=0, le=MAX_FEATURES)]
Widths = Annotated[list[Annotated[Width, Field(ge=1)]], Field(min_length=2, max_length=2)]
Pixels = Annotated[int, Field(ge=16, le=1024)]
Kind = TypeVar("Kind", bound=BaseModel)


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
    message = _PLAINER.get(error["type"], error["msg"])
    message = message.removeprefix("Value error, ")
    return f"{where[1:]}: {message}" if where else message
