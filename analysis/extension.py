"""Measures, analyses, report sections and exports are each one module, found by their folder.

Web workers list them, so those modules import numpy, pandas, scipy and matplotlib inside their functions.
"""

import importlib
import inspect
import pkgutil
from typing import TypeVar

from pydantic import BaseModel, ConfigDict


class Options(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)


T = TypeVar("T")


def discover(package: str, base: type[T]) -> dict[str, type[T]]:
    """The subclass of `base` that each module defines, by the module's name. Modules that start with _ are helpers."""
    found = {}
    for entry in pkgutil.iter_modules(importlib.import_module(package).__path__):
        if not entry.name.startswith("_"):
            module = importlib.import_module(f"{package}.{entry.name}")
            classes = inspect.getmembers(module, inspect.isclass)
            [found[entry.name]] = [c for _, c in classes if issubclass(c, base) and c.__module__ == module.__name__]
    return found
