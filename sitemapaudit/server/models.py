"""The base of the typed answers of the API and the tools."""

from pydantic import BaseModel, ConfigDict
from pydantic.alias_generators import to_camel


class Model(BaseModel):
    """`model_validate` takes a record, and keeps the fields that the model has."""

    model_config = ConfigDict(
        alias_generator=to_camel,
        validate_by_name=True,
        serialize_by_alias=True,
        from_attributes=True,
    )


class Lastmod(Model):
    valid: int
    missing: int
    invalid: int
    future: int
    newest: str | None
    oldest: str | None
