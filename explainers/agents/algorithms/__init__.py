"""The algorithms of `train`: a module each. Import numpy and torch inside the methods, so that listing stays light."""

from __future__ import annotations

from collections.abc import Mapping
from functools import cache
from typing import TYPE_CHECKING, Any, ClassVar

from explainers.extension import Extension, discover

if TYPE_CHECKING:
    from explainers.agents.agent import Agent
    from explainers.agents.job import Job
    from explainers.agents.runs import Run


class Algorithm(Extension):
    """The fields are the `--options`. The `example` has a Gymnasium id as its asset, and trains in a moment."""

    default_episodes: ClassVar[int]
    needs_torch: ClassVar[bool] = False

    def train(self, job: Job) -> Mapping[str, Any]:
        """Learn, calling `job.report` after each episode, and write the model into `job.folder`.

        Returns the figures that run.json keeps as `results`. Spaces that do not fit are an InputError.
        """
        raise NotImplementedError

    def load(self, run: Run) -> Agent:
        """The agent that `train` wrote, without torch. Read its files with `run.read`."""
        raise NotImplementedError


@cache
def algorithms() -> dict[str, type[Algorithm]]:
    return discover(__name__, Algorithm)
