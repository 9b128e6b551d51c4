"""The folder that `train` writes."""

from __future__ import annotations

import difflib
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, TypeVar

from pydantic import BaseModel, ConfigDict, ValidationError

from explainers.agents.algorithms import Algorithm, algorithms
from explainers.errors import InputError

if TYPE_CHECKING:
    import gymnasium

    from explainers.agents.agent import Agent

T = TypeVar("T")
CHECKPOINT = "checkpoint.safetensors"
LARGEST_FILE = 500_000_000


class Settings(BaseModel):
    """All that decides a run's result."""

    model_config = ConfigDict(frozen=True)

    environment: str
    environment_options: dict[str, Any]
    algorithm: str
    options: dict[str, Any]
    episodes: int
    seed: int


class Record(BaseModel):
    """run.json."""

    format: Literal[1]
    kind: Literal["run"]
    settings: Settings
    finished: bool = False
    steps: int = 0
    cpu_seconds: float = 0
    peak_megabytes: float | None = None
    # Only where the machine reports it, and the training was never stopped.
    joules: float | None = None
    versions: dict[str, str] = {}
    results: dict[str, Any] = {}


@dataclass(frozen=True)
class Run:
    folder: Path
    record: Record

    def environment(self, **options: Any) -> gymnasium.Env:
        """A new environment like the one it trained in, but for `options`."""
        from explainers.agents.spaces import make_environment

        settings = self.record.settings
        return make_environment(settings.environment, settings.environment_options | options)

    def agent(self) -> Agent:
        settings = self.record.settings
        return configure(settings.algorithm, settings.options).load(self)

    def curve(self) -> dict[str, list[float]]:
        """The learning curve by column: `episode`, `steps` (so far), `return`, and the algorithm's own."""
        from explainers.agents.curve import parse_curve

        return self.read("curve.csv", parse_curve)

    def read(self, name: str, reader: Callable[[bytes], T]) -> T:
        """One of its files, as `reader` parses it."""
        return _read(self.folder / name, reader)


def load_run(folder: str | Path) -> Run:
    """What `train` wrote into a folder."""
    record = read_record(Path(folder))
    if not record.finished:
        raise InputError(f"{folder}: this training was stopped. Give the same `train` command again to finish it")
    return Run(Path(folder), record)


def read_record(folder: Path) -> Record:
    return _read(folder / "run.json", Record.model_validate_json)


def configure(name: str, options: Mapping[str, Any]) -> Algorithm:
    if name not in algorithms():
        raise InputError(f"there is no algorithm {name!r}; choose from {', '.join(algorithms())}")
    algorithm = algorithms()[name]
    known = list(algorithm.model_fields)
    for key in options:
        if key not in known:
            near = "".join(f" Did you mean {word!r}?" for word in difflib.get_close_matches(key, known, n=1))
            raise InputError(f"{name} has no option {key!r}.{near} Its options: {', '.join(known)}")
    try:
        return algorithm.model_validate(options)
    except ValidationError as error:
        raise InputError(f"{name}'s options: {_first(error)}") from None


def _read(path: Path, reader: Callable[[bytes], T]) -> T:
    from safetensors import SafetensorError

    if not path.is_file():
        raise InputError(f"{path} is missing. A run is the whole folder that `train --out` wrote")
    if path.stat().st_size > LARGEST_FILE:
        raise InputError(f"{path} is larger than {LARGEST_FILE // 10**6} MB")
    try:
        return reader(path.read_bytes())
    except (ValueError, SafetensorError) as error:
        cause = _first(error) if isinstance(error, ValidationError) else error
        raise InputError(f"{path} is damaged ({cause}). Restore it, or train again into a new folder") from None


def _first(error: ValidationError) -> str:
    fault = error.errors()[0]
    return ": ".join(filter(None, [".".join(map(str, fault["loc"])), fault["msg"]]))
