import pytest

from explainers.agents import train


@pytest.fixture(scope="session")
def cliff(tmp_path_factory):
    return train("CliffWalking-v1", "q_learning", tmp_path_factory.mktemp("runs") / "cliff", episodes=500)
