"""Reinforcement-learning agents: train one, load one, and record what it does. Only training needs torch."""

from explainers.agents.agent import Agent
from explainers.agents.recorder import Recorder, record
from explainers.agents.runs import Run, load_run
from explainers.agents.training import train

__all__ = ["Agent", "Recorder", "Run", "load_run", "record", "train"]
