"""How a notebook's parameters are declared, read and described.

Nothing heavy is imported, so that the command line can refuse a mistake at once.
"""

from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Self, get_args, get_origin

import yaml
from pydantic import (
    AfterValidator,
    BaseModel,
    ConfigDict,
    Field,
    PlainSerializer,
    ValidationError,
    ValidationInfo,
    field_validator,
    model_validator,
)

from srclib.errors import InputError, did_you_mean

OPERATIONAL = {"out_dir", "n_jobs", "scheduler"}
"""These change no result, and are not recorded."""


def _existing(path: Path) -> Path:
    if not (path := path.expanduser()).is_file():
        raise ValueError("there is no such file")
    return path


def _distinct(values: list[Any]) -> list[Any]:
    if not values or len(set(values)) < len(values):
        raise ValueError("give at least one value, and each only once")
    return values


DataFile = Annotated[
    Path,
    AfterValidator(_existing),
    PlainSerializer(lambda path, info: path.name if info.context else str(path)),
]
Distinct = AfterValidator(_distinct)


def _kinds(annotation: Any) -> set[Any]:
    """Every type that an annotation mentions."""
    return {get_origin(annotation) or annotation}.union(
        *map(_kinds, get_args(annotation)[: 1 if get_origin(annotation) is Annotated else None])
    )


def option(default: Any, help_: str, quick: Any = None, **limits: Any) -> Any:
    """Declare a parameter. `quick` is what --quick cuts its default to."""
    return Field(
        default, description=help_, json_schema_extra=None if quick is None else {"quick": quick}, **limits
    )


class Parameters(BaseModel):
    model_config = ConfigDict(
        extra="forbid", coerce_numbers_to_str=True, allow_inf_nan=False, defer_build=True
    )

    seed: int = option(0, "Seeds every random step.", ge=0, lt=2**31)
    quick: bool = option(False, "Cut the repeats, trees and resamples that are at their defaults.")
    out_dir: Path | None = option(None, "Where to write results.json, the tables and the figures.")
    n_jobs: int | None = option(
        None, "Worker processes; by default one a core. Results do not depend on it.", ge=1
    )
    scheduler: str | None = option(None, "The address of a Dask scheduler to use in place of local workers.")

    @field_validator("*", mode="before")
    @classmethod
    def _read_text(cls, value: Any, info: ValidationInfo) -> Any:
        """papermill and the command line pass "[2,3]" and "null" as text."""
        annotation = cls.model_fields[str(info.field_name)].annotation
        kinds = _kinds(annotation)
        if isinstance(value, bool) and bool not in kinds:
            value = str(value)
        # "None" can be an outcome's label, as in no symptoms.
        if (
            type(None) in kinds
            and value in ("null", "None", "~", "")
            and (value, info.field_name) != ("None", "positive")
        ):
            return None
        if list in kinds and not isinstance(value, list | tuple | None):
            try:
                return yaml.load(value if str(value).startswith("[") else f"[{value}]", yaml.BaseLoader)
            except yaml.YAMLError:
                raise ValueError("write a list like [2, 3], and quote items that hold punctuation") from None
        return value

    @model_validator(mode="after")
    def _cut(self) -> Self:
        for name, field in type(self).model_fields.items():
            if (
                self.quick
                and isinstance(field.json_schema_extra, dict)
                and getattr(self, name) == field.default
            ):
                setattr(self, name, field.json_schema_extra["quick"])
        return self

    @classmethod
    def read(cls, given: Mapping[str, Any]) -> Self:
        """Check names, types and ranges; refuse with every fault and the nearest valid choice."""
        try:
            return cls.model_validate(given)
        except ValidationError as failure:
            raise InputError("\n".join(map(cls._explain, failure.errors()))) from None

    @classmethod
    def _explain(cls, error: Any) -> str:
        name = ".".join(part for part in error["loc"] if isinstance(part, str))
        if error["type"] == "extra_forbidden":
            return f"There is no parameter {name!r}. {did_you_mean(name, cls.model_fields)}"
        message = f"Parameter {name} = {error['input']}: {error['msg'].removeprefix('Value error, ')}."
        if error["type"] == "literal_error":
            message += " " + did_you_mean(str(error["input"]), error["ctx"]["expected"].split("'")[1::2])
        return message

    def public(self) -> dict[str, Any]:
        """The values to record, with each file by its base name."""
        return self.model_dump(mode="json", exclude=OPERATIONAL, context={"public": True})

    def changes(self) -> dict[str, list[Any]]:
        """[default, value] of each setting that is not at its default. Seed and file are not settings."""
        fields = type(self).model_fields
        neutral = ("seed", "data_file", "outcome", "positive", "trial")
        return {
            name: [fields[name].default, value]
            for name, value in self.public().items()
            if name not in neutral and value != fields[name].default
        }

    @classmethod
    def describe(cls) -> list[dict[str, str]]:
        """Each parameter's name, default, allowed values and help."""
        schemas = cls.model_json_schema()["properties"]
        return [
            {
                "name": name,
                "default": yaml.safe_dump(
                    [field.default], default_flow_style=True, allow_unicode=True, width=200
                )[1:-2],
                "allowed": _allowed(schemas[name]),
                "help": str(field.description),
            }
            for name, field in cls.model_fields.items()
        ]


def _allowed(schema: dict[str, Any]) -> str:
    if "anyOf" in schema:
        return " or ".join(map(_allowed, schema["anyOf"]))
    if "items" in schema:
        return f"list of {_allowed(schema['items'])}"
    signs = {"minimum": "≥", "exclusiveMinimum": ">", "maximum": "≤", "exclusiveMaximum": "<"}
    limits = [f"{sign} {schema[key]}" for key, sign in signs.items() if key in schema]
    kind = ", ".join(schema.get("enum", [])) or schema.get("format") or schema.get("type", "mapping")
    return f"{kind} {' and '.join(limits)}".strip()
