from __future__ import annotations

from contextlib import closing
from typing import TYPE_CHECKING, Annotated, Any, ClassVar

from pydantic import Field

from explainers.agents.algorithms import Algorithm
from explainers.extension import Example

if TYPE_CHECKING:
    from explainers.agents.agent import Agent
    from explainers.agents.job import Job
    from explainers.agents.runs import Run

WEIGHTS = "agent.safetensors"


class DQN(Algorithm):
    """Decomposed Double DQN, with a learned next-state model."""

    example: ClassVar[Example] = Example("studyplatform/Swim-v0", {"warm_up": 200, "checks": 1, "model_updates": 20})
    default_episodes: ClassVar[int] = 3000
    needs_torch: ClassVar[bool] = True

    hidden: list[Annotated[int, Field(ge=1, le=2048)]] = Field([64, 64], min_length=1, max_length=6)
    """The width of each hidden layer."""
    discount: float = Field(0.95, ge=0, le=1)
    """γ."""
    learning_rate: float = Field(0.004, gt=0, le=1)
    """Adam's first rate. It falls along a cosine to a fiftieth."""
    batch: int = Field(128, ge=1, le=8192)
    """The transitions in an update."""
    update_every: int = Field(4, ge=1, le=10_000)
    """The steps from one update to the next."""
    target_rate: float = Field(0.05, gt=0, le=1)
    """How far the target network moves towards the online one at each update."""
    replay: int = Field(300_000, ge=100, le=10_000_000)
    """The transitions that are kept."""
    warm_up: int = Field(2000, ge=1, le=1_000_000)
    """The random steps before learning starts. They set the scale of the inputs."""
    exploration_share: float = Field(0.2, gt=0, le=1)
    """The share of the episodes over which ε falls from 1."""
    final_epsilon: float = Field(0.02, ge=0, le=1)
    """ε after that."""
    checks: int = Field(10, ge=0, le=1000)
    """How often the greedy policy is tried, so that the best can be kept. 0 keeps the last."""
    model_updates: int = Field(10_000, ge=1, le=1_000_000)
    """The most updates of the next-state model."""

    def train(self, job: Job) -> dict[str, Any]:
        import safetensors.numpy

        from explainers.agents.dqn_training import fit

        arrays, results = fit(self, job)
        job.write(WEIGHTS, safetensors.numpy.save(arrays))
        return results

    def load(self, run: Run) -> Agent:
        from explainers.agents.dqn_agent import read_agent

        with closing(run.environment()) as env:
            return run.read(WEIGHTS, lambda data: read_agent(data, env))
