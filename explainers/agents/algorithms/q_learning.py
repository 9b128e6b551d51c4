from typing import ClassVar

from explainers.agents.algorithms._tabular import TabularAlgorithm
from explainers.extension import Example


class QLearning(TabularAlgorithm):
    """Tabular Q-learning: learns the values of the greedy policy while it explores."""

    example: ClassVar[Example] = Example("CliffWalking-v1")
    on_policy: ClassVar[bool] = False
