"""Recorded drives on a straight road: the file that `drive` writes, and that replays and clips are made from."""

import json
import re
from collections.abc import Mapping
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, ValidationError, model_validator

from explainers.errors import InputError
from explainers.trees.model import unknown

MAX_BYTES = 50_000_000
EXAMPLE = "policy-modalities/drives.json"

# The highway's own names, so that a study can replace them. A name that is not here is shown as it was recorded.
NAMES = {
    "drive.gap_ahead": "Gap ahead",
    "drive.gap_on_the_left": "Gap on the left",
    "drive.gap_on_the_right": "Gap on the right",
    "drive.speed": "Speed",
    "drive.lane": "Lane",
    "drive.move_left": "Move left",
    "drive.keep_going": "Keep going",
    "drive.move_right": "Move right",
    "drive.speed_up": "Speed up",
    "drive.slow_down": "Slow down",
    "drive.m": "m",
    "drive.km_h": "km/h",
}


def worded(name: str, words: Mapping[str, str]) -> str:
    return words.get(f"drive.{re.sub(r'[^a-z]+', '_', name.lower())}", name)


class _Part(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)


class Road(_Part):
    """Lengths are in metres. The leftmost lane's centre is at 0, and y grows to the right."""

    lanes: int = Field(ge=1, le=8)
    lane_width: float = Field(ge=1, le=10)
    car_length: float = Field(ge=1, le=30)
    car_width: float = Field(ge=0.5, le=10)


class Reading(_Part):
    name: str
    unit: str = ""


class Step(_Part):
    """One second: what the car saw at its start, and what it chose."""

    state: list[int | float]
    action: str
    # False where the choice could change nothing, such as speeding up at top speed.
    possible: bool = True


# A car's number, x, y and heading in radians. The driven car comes first, and the others' x is measured from it.
Frame = Annotated[list[tuple[int, float, float, float]], Field(min_length=1, max_length=200)]


class Drive(_Part):
    seed: int
    ending: Literal["finish", "crash"]
    steps: list[Step] = Field(min_length=1, max_length=3600)
    # One at the start, then `frames_per_second` for each step.
    frames: list[Frame]


class Drives(_Part):
    format: Literal[1]
    kind: Literal["drives"]
    note: str = ""
    road: Road
    frames_per_second: int = Field(ge=1, le=60)
    features: list[Reading] = Field(max_length=20)
    actions: list[str] = Field(min_length=1, max_length=20)
    drives: dict[str, Drive] = Field(min_length=1)

    @model_validator(mode="after")
    def _fits(self) -> Self:
        for name, drive in self.drives.items():
            needed = len(drive.steps) * self.frames_per_second + 1
            if len(drive.frames) != needed:
                raise InputError(
                    f"drives.{name}: {len(drive.steps)} steps need {needed} frames, not {len(drive.frames)}"
                )
            for second, step in enumerate(drive.steps):
                if step.action not in self.actions:
                    raise InputError(f"drives.{name}.steps.{second}: {unknown('action', step.action, self.actions)}")
                if len(step.state) != len(self.features):
                    raise InputError(f"drives.{name}.steps.{second}.state: needs {len(self.features)} values")
        return self

    def named(self, name: str) -> Drive:
        if name not in self.drives:
            raise unknown("drive", name, self.drives)
        return self.drives[name]


def read_drives(data: bytes) -> Drives:
    if len(data) > MAX_BYTES:
        raise InputError(f"a file of drives may hold {MAX_BYTES // 10**6} MB at most")
    try:
        document: Any = json.loads(data)
    except (ValueError, RecursionError) as error:
        raise InputError(f"this is not valid JSON ({error})") from None
    if not isinstance(document, dict) or document.get("kind") != "drives":
        raise InputError("kind: expected 'drives', as in the file that `studyplatform drive` writes")
    try:
        return Drives.model_validate(document)
    except ValidationError as error:
        fault = error.errors()[0]
        place, cause = ".".join(map(str, fault["loc"])), fault["msg"].removeprefix("Value error, ")
        raise InputError(f"{place}: {cause}" if place else cause) from None
