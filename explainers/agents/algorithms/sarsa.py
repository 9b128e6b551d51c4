from typing import ClassVar

from explainers.agents.algorithms._tabular import TabularAlgorithm
from explainers.extension import Example


class Sarsa(TabularAlgorithm):
    """Tabular SARSA: learns the values of the policy that it follows, exploration and all."""

    example: ClassVar[Example] = Example("CliffWalking-v1")
    on_policy: ClassVar[bool] = True
