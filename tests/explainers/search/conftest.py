import pytest

from explainers.agents import load_run


@pytest.fixture(scope="session")
def networks(examples):
    return load_run(examples / "aar-ai" / "agent").agent().networks
