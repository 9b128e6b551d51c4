"""Reinforcement-learning agents: train one, load one, and record what it does. Only training needs torch."""

from explainers.agents.agent import Agent
from explainers.agents.runs import Run, load_run
from explainers.agents.training import train

__all__ = ["Agent", "Run", "load_run", "train"]
