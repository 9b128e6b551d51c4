"""The field types that questions, instruments and the rest of a study file are described with."""

import re
from typing import Annotated, Any

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field


class Model(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False, serialize_by_alias=True)


def as_text(value: Any) -> Any:
    """A number or truth value as it was written, since `options: [1, 2]` means the words 1 and 2."""
    if isinstance(value, bool):
        return str(value).lower()
    return str(value) if isinstance(value, int | float) else value


def _check_id(text: str) -> str:
    # Ids become column names, which R, SPSS and Stata all have to accept.
    if not re.fullmatch(r"[A-Za-z][A-Za-z0-9_]{0,47}", text):
        raise ValueError(f"{text!r} is no id: use up to 48 letters, digits and _, starting with a letter")
    return text


def _check_value(text: str) -> str:
    # A browser would change these on the way back, so that the option could never be chosen.
    if not text or text != text.strip() or re.search(r"[\x00-\x1f]", text):
        raise ValueError(f"{text!r} cannot be a value: it is empty, has a line break, or starts or ends with a space")
    return text


Id = Annotated[str, AfterValidator(_check_id)]
Text = Annotated[str, BeforeValidator(as_text)]
Markdown = Annotated[Text, Field(json_schema_extra={"format": "markdown"})]
Value = Annotated[Text, AfterValidator(_check_value)]
# Tests on the condition and on earlier answers. The study that holds the question gives them their meaning.
When = Annotated[dict[str, Any] | None, Field(json_schema_extra={"format": "when"})]
