"""jsonschema's validator, with the same patterns, formats and decimal arithmetic as the grammar."""

from collections.abc import Iterator
from fractions import Fraction
from functools import cache
from typing import TYPE_CHECKING, Any

from .formats import FORMATS
from .matching import matches

if TYPE_CHECKING:
    from jsonschema.protocols import Validator


@cache
def _validator_class() -> Any:
    from jsonschema import Draft202012Validator, ValidationError, validators

    def pattern(_: Any, wanted: str, value: Any, __: Any) -> Iterator[ValidationError]:
        if isinstance(value, str) and not matches(wanted, value):
            yield ValidationError(f"{value!r} does not match {wanted!r}")

    def string_format(_: Any, name: str, value: Any, __: Any) -> Iterator[ValidationError]:
        if isinstance(value, str) and name in FORMATS and not matches(FORMATS[name], value):
            yield ValidationError(f"{value!r} is not a valid {name}")

    def multiple_of(validator: Any, step: float, value: Any, _: Any) -> Iterator[ValidationError]:
        # In binary floating point 0.07 is no multiple of 0.01.
        if validator.is_type(value, "number") and Fraction(str(value)) % Fraction(str(step)):
            yield ValidationError(f"{value!r} is not a multiple of {step}")

    def pattern_properties(validator: Any, patterns: dict[str, Any], value: Any, _: Any) -> Iterator[ValidationError]:
        for key in value if isinstance(value, dict) else ():
            for wanted, schema in patterns.items():
                if matches(wanted, key):
                    yield from validator.descend(value[key], schema, path=key)

    def additional(validator: Any, extra: Any, value: Any, schema: dict[str, Any]) -> Iterator[ValidationError]:
        for key in value if isinstance(value, dict) else ():
            patterns = schema.get("patternProperties", ())
            if key not in schema.get("properties", ()) and not any(matches(wanted, key) for wanted in patterns):
                yield from validator.descend(value[key], extra, path=key)

    keywords = {"pattern": pattern, "format": string_format, "multipleOf": multiple_of}
    keywords |= {"patternProperties": pattern_properties, "additionalProperties": additional}
    return validators.extend(Draft202012Validator, keywords)  # type: ignore[no-untyped-call]


def validator_for(document: dict[str, Any]) -> "Validator":
    from referencing import Registry

    # An empty registry fetches nothing.
    validator: Validator = _validator_class()(document, registry=Registry())
    return validator
