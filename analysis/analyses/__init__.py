"""What a study's `analysis` section can ask for. A module's name is the key that opens an entry: `compare: ...`."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cache
from typing import TYPE_CHECKING, Any, ClassVar

from analysis.dataset import Column
from analysis.extension import Options, discover
from analysis.results import Result

if TYPE_CHECKING:
    from pandas import DataFrame

# The columns of each table ("participants", and "trials" where there are any), by name.
Codebook = Mapping[str, Mapping[str, Column]]


@dataclass(frozen=True)
class Sample:
    """The people who are analysed. Numbers and booleans are floats with NaN; other columns are text with None."""

    frames: Mapping[str, "DataFrame"]
    codebook: Codebook


class Analysis(Options):
    example: ClassVar[Mapping[str, Any]]

    def problems(self, codebook: Codebook) -> Iterator[tuple[str, str]]:
        """What is wrong with this entry before there are data: the key at fault, and a message."""
        raise NotImplementedError

    def describe(self) -> str:
        """The entry in words, for a preregistration and the methods."""
        raise NotImplementedError

    def run(self, sample: Sample) -> list[Result]:
        """Never fails on thin or degenerate data: the result's warnings say what could not be computed."""
        raise NotImplementedError


@cache
def analyses() -> dict[str, type[Analysis]]:
    return discover(__name__, Analysis)


def kind_of(entry: Mapping[str, Any]) -> type[Analysis] | None:
    return next((analyses()[key] for key in entry if key in analyses()), None)
