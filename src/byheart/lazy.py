"""Lets a package's modules be named before they are imported, so that a start stays quick."""

from collections.abc import Callable
from importlib import import_module
from importlib.util import find_spec
from types import ModuleType


def modules_of(package: str) -> Callable[[str], ModuleType]:
    """For a package's `__getattr__`: `package.module` then imports that module at first use."""

    def load(name: str) -> ModuleType:
        if name.startswith("__") or not find_spec(f"{package}.{name}"):
            raise AttributeError(name)
        return import_module(f"{package}.{name}")

    return load
