from collections.abc import Mapping
from typing import Self
from urllib.parse import quote

from pydantic import model_validator

from questionnaires.fields import Id
from studyplatform.panels import Outcome, Panel, Url


class Link(Panel):
    """An open link."""

    id_parameter: Id | None = None
    """A parameter of the link that holds the participant's id on another site."""
    redirects: dict[Outcome, Url] = {}
    """Where the last page leads for each outcome. {id} is replaced by the participant's id."""

    example = {"id_parameter": "pid", "redirects": {"completed": "https://example.org/done?pid={id}"}}

    @model_validator(mode="after")
    def _id_can_be_given(self) -> Self:
        if self.require_id and not self.parameters():
            raise ValueError("`require_id` needs an `id_parameter`")
        return self

    def parameters(self) -> list[str]:
        return [self.id_parameter] if self.id_parameter else []

    def return_url(self, outcome: str, ids: Mapping[str, str]) -> str | None:
        url = self.redirects.get(outcome)  # type: ignore[call-overload]
        return url and url.replace("{id}", quote(self.own_id(ids) or "", safe=""))
