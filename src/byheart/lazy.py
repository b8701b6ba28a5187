"""Modules and values that are loaded at their first use, so that a start stays quick."""

from collections.abc import Callable
from importlib import import_module
from importlib.util import find_spec
from types import ModuleType
from typing import Any, Generic, TypeVar

T = TypeVar("T")


def modules_of(package: str) -> Callable[[str], ModuleType]:
    """For a package's `__getattr__`: `package.module` then imports that module at first use."""

    def load(name: str) -> ModuleType:
        if name.startswith("__") or not find_spec(f"{package}.{name}"):
            raise AttributeError(name)
        return import_module(f"{package}.{name}")

    return load


class cached_property(Generic[T]):
    """Unlike functools' on Python 3.11, it has no lock that all instances would wait for.

    Threads that compute the value together all get the first one's.
    """

    def __init__(self, compute: Callable[[Any], T]) -> None:
        self._compute = compute

    def __get__(self, instance: object, owner: type | None = None) -> T:
        if instance is None:
            return self  # type: ignore[return-value]
        value: T = vars(instance).setdefault(self._compute.__name__, self._compute(instance))
        return value
