"""Typed options. Unknown keys are refused, and every message names its key."""

from collections.abc import Mapping
from typing import Annotated, Any, Self, get_args

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError, model_validator

from reprlab.errors import InputError, suggest

Fraction = Annotated[float, Field(ge=0, lt=1)]
Widths = Annotated[
    list[Annotated[int, Field(gt=0)]],
    BeforeValidator(lambda value: [value] if isinstance(value, int) else value),
    Field(min_length=1),
]


class Options(BaseModel):
    """The base of all settings: typed fields that cannot change, with unknown keys refused."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False, coerce_numbers_to_str=True)

    @model_validator(mode="before")
    @classmethod
    def _refuse_unknown_keys(cls, values: Any) -> Any:
        if isinstance(values, Mapping):
            for key, value in values.items():
                if key not in cls.model_fields:
                    raise _KeyProblem(key, f"unknown key. {suggest(key, cls.model_fields)}")
                if isinstance(value, bool) and not _admits_bool(cls.model_fields[key].annotation):
                    raise _KeyProblem(key, f"cannot be {str(value).lower()}")
            # NumPy's numbers and arrays, as a grid search gives them.
            return {
                key: value.tolist() if hasattr(value, "tolist") else value for key, value in values.items()
            }
        return values

    @classmethod
    def parse(cls, values: Any, where: str) -> Self:
        """Return `values` as options, or raise InputError. `where` is the path of keys leading to them."""
        try:
            return cls.model_validate(values)
        except ValidationError as error:
            raise InputError(_describe(error, where, values)) from None

    def check_one(self, key: str, value: Any, where: str) -> None:
        """Raise InputError, under the path `where`, if the option `key` can never take `value`.

        A value that only clashes with another option passes.
        """
        values = {**dict(self), key: value}
        try:
            self.model_validate(values)
        except ValidationError as error:
            if key not in type(self).model_fields or any(problem["loc"] for problem in error.errors()):
                raise InputError(_describe(error, where, values)) from None


class _KeyProblem(ValueError):
    def __init__(self, key: object, problem: str) -> None:
        super().__init__(problem)
        self.key = key


def _admits_bool(annotation: Any) -> bool:
    return annotation in (bool, Any) or any(
        part is bool or type(part) is bool for part in get_args(annotation)
    )


def _describe(error: ValidationError, where: str, values: Any) -> str:
    problems: dict[str, list[str]] = {}
    for problem in error.errors():
        keys, inner = [where], values
        for step in problem["loc"]:
            # Pydantic's locations also name the branches of a union, which are not the user's keys.
            if isinstance(inner, Mapping) and (step in inner or problem["type"] == "missing"):
                keys.append(str(step))
                inner = inner.get(step)
        cause = problem.get("ctx", {}).get("error")
        if isinstance(cause, _KeyProblem):
            keys.append(str(cause.key))
        message = str(cause) if cause else problem["msg"]
        if not cause and problem["type"] != "missing":
            message += f", not {problem['input']!r:.80}"
        problems.setdefault(".".join(filter(None, keys)), []).append(message)
    lines = ((key, "; or: ".join(dict.fromkeys(messages))) for key, messages in problems.items())
    return "\n".join(f"{key}: {message}" if key else message for key, message in lines)
