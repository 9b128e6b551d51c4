from collections.abc import Mapping
from urllib.parse import urlencode

from studyplatform.panels import Panel


class Prolific(Panel):
    """Prolific, with its URL parameters and a completion code for each outcome."""

    name = "Prolific"
    example = {"codes": {"completed": "C1A2B3C4", "screened_out": "C5D6E7F8"}}

    def parameters(self) -> list[str]:
        return ["PROLIFIC_PID", "STUDY_ID", "SESSION_ID"]

    def return_url(self, outcome: str, ids: Mapping[str, str]) -> str | None:
        code = self.codes.get(outcome)  # type: ignore[call-overload]
        return code and f"https://app.prolific.com/submissions/complete?{urlencode({'cc': code})}"
